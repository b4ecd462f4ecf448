"""What the usual file utilities do to the files that they are given."""

import os
from collections.abc import Callable

from teamgraph_core.text import read_text
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation, Options
from teamgraph_hook.guard.touches import files_below
from teamgraph_hook.patches import patch_files

_RECURSIVE = "-r -R --recursive"
_LARGEST_PATCH = 10_000_000
_SUFFIXES = {"gzip": ".gz", "gunzip": ".gz", "bzip2": ".bz2", "bunzip2": ".bz2", "xz": ".xz", "unxz": ".xz"}


def read_named(run: Invocation) -> None:
    named = [word.partition("=")[2] if word.startswith("-") else word for word in run.arguments]
    run.touch("read", [path for path in named if os.path.isfile(run.place(path))])


def _remove(run: Invocation) -> None:
    run.touch("delete", Options(run.arguments).operands, "tree")


def _make_folders(run: Invocation) -> None:
    run.touch("mkdir", Options(run.arguments, "-m --mode").operands)


def _edit_operands(run: Invocation) -> None:
    run.touch("edit", Options(run.arguments, "-d -r -t -s -c --date --reference --size").operands)


def _tee(run: Invocation) -> None:
    options = Options(run.arguments)
    run.touch("edit" if options.has("-a --append") else "write", options.operands, text=run.given or "")


def _change_attributes(run: Invocation) -> None:
    # A mode such as `-x` looks like an option, so the first operand is a file if there is one of that name.
    options = Options(run.arguments)
    first = [path for path in options.operands[:1] if os.path.lexists(run.place(path))]
    run.touch("edit", first + options.operands[1:], "tree" if options.has("-R --recursive") else "file")


def transfer(run: Invocation) -> None:
    """`cp`, `mv`, `ln`, `install` and `rsync`."""
    valued = "-e --exclude --include" if run.name == "rsync" else "-t --target-directory -S --suffix"
    options = Options(run.arguments, f"{valued} -m -o -g" if run.name == "install" else valued)
    if run.name == "install" and options.has("-d"):
        return run.touch("mkdir", options.operands)
    folders = [] if run.name == "rsync" else options.values("-t --target-directory")
    operands = options.operands + (folders[-1:] or (["."] if len(options.operands) == 1 else []))
    *sources, target = operands or [""]
    place = run.place(target)
    # What came earlier on the line may have made the target a folder, or removed it.
    may_be_folder = os.path.isdir(place) or run.notes.may_have_filled(place) or target.endswith("/") or bool(folders)
    may_be_none = not os.path.isdir(place) or run.notes.may_be_gone(place)
    may_be_none |= run.name == "ln" and options.has("-n") and os.path.islink(place)
    filled = [source for source in sources if run.notes.may_have_filled(run.place(source))]
    for source in sources:
        spills = options.has("-T --no-target-directory") or (run.name == "rsync" and source.endswith("/"))
        name = source.lstrip("/") if options.has("--parents") else os.path.basename(source.rstrip("/"))
        targets = [os.path.join(target, name)] * (may_be_folder and not spills) + [target] * (may_be_none or spills)
        for each in targets:
            _transfer_one(run, options, source, each)
            run.touch("write", [os.path.join(each, UNKNOWN)] * (source in filled))
    if run.name == "rsync" and any(word.startswith("--del") for word in run.arguments):
        run.touch("delete", [target], "somewhere")
    return None


def _transfer_one(run: Invocation, options: Options, source: str, target: str) -> None:
    place = run.place(source)
    if run.name in ("ln", "cp") and options.has("-s --symbolic --symbolic-link"):
        run.touch("write", [target])
        run.notes.add_link(run.place(target), source)
        return
    if run.name == "mv" or options.has("--remove-source-files"):
        run.touch("delete", [source], "tree")
    elif run.name == "ln" or (run.name == "cp" and options.has("-l --link")):
        run.touch("edit", [source], "tree")  # A hard link is a second way to write the file.
    run.touch("read", [source], "tree")
    if os.path.isdir(place):
        files = files_below(place)
        run.touch("mkdir", [target])
        run.touch("write", [os.path.join(target, file) for file in ([UNKNOWN] if files is None else files)])
    else:
        run.touch("write", [target])
    if os.path.islink(place):
        run.notes.add_link(run.place(target), os.readlink(place))


def _edit_in_place(run: Invocation) -> None:
    """`sed`, `perl`, `ruby` and `awk`, which change files only when told to."""
    is_sed, is_awk = run.name.endswith("sed"), run.name.endswith("awk")
    scripts = "-e -f --expression --file" if is_sed or is_awk else "-e -E"
    valued = f"{scripts} -F -v -i" if is_awk else scripts if is_sed else f"{scripts} -I -M -m"
    # A backup's suffix may follow `-i`, and on macOS an empty one must.
    arguments = [word.partition(".")[0] if word[:1] == "-" and "i." in word[:6] else word for word in run.arguments]
    options = Options(list(filter(None, arguments)), valued)
    files = options.operands[not options.has(scripts) :]
    in_place = "inplace" in options.values("-i") if is_awk else options.has("-i --in-place")
    run.touch("edit" if in_place else "read", files)


def _dd(run: Invocation) -> None:
    run.touch("write", [word[3:] for word in run.arguments if word.startswith("of=")])
    run.touch("read", [word[3:] for word in run.arguments if word.startswith("if=")])


def _sort(run: Invocation) -> None:
    run.touch("write", Options(run.arguments, "-o --output -k -t").values("-o --output"))
    read_named(run)


def _download(run: Invocation) -> None:
    named = "-o --output" if run.name == "curl" else "-O --output-document -o"
    options = Options(run.arguments, f"{named} -P --directory-prefix --output-dir -H -d -X -u -w -A")
    run.touch("write", [path for path in options.values(named) if path != "-"])
    if options.has("-O --remote-name") if run.name == "curl" else not options.has("-O --output-document --spider"):
        run.touch("write", options.values("-P --directory-prefix --output-dir") or ["."], "somewhere")


def _tar(run: Invocation) -> None:
    arguments = [f"-{word}" if at == 0 and word.isalpha() else word for at, word in enumerate(run.arguments)]
    options = Options(arguments, "-f --file -C --directory --exclude")
    folder = "".join(options.values("-C --directory")[-1:]) or "."
    if options.has("-x --extract") and not options.has("-O --to-stdout"):
        run.touch("write", [folder], "somewhere")
    elif options.has("-c --create -r -u"):
        run.touch("write", [path for path in options.values("-f --file") if path != "-"])
        run.touch("read", [os.path.join(folder, path) for path in options.operands], "tree")


def _zip(run: Invocation) -> None:
    options = Options(run.arguments, "-d -x")
    if run.name == "zip":
        run.touch("write", options.operands[:1])
        run.touch("read", options.operands[1:], "tree")
    elif not options.has("-l -p -t -v"):
        run.touch("write", options.values("-d") or ["."], "somewhere")


def _compress(run: Invocation) -> None:
    options, suffix = Options(run.arguments), _SUFFIXES[run.name]
    if options.has("-c --stdout -l -t"):
        return read_named(run)
    made = [path.removesuffix(suffix) if path.endswith(suffix) else path + suffix for path in options.operands]
    run.touch("write", made)
    return run.touch("read" if options.has("-k --keep") else "delete", options.operands, "tree")


def _search(run: Invocation) -> None:
    options = Options(run.arguments, "-e -f -m -A -B -C -g -t --glob --type --include --exclude --exclude-dir")
    paths = options.operands[not options.has("-e -f --files") :]
    if run.name in ("rg", "ag", "ack") or options.has(_RECURSIVE):
        run.touch("read", paths or ["."], "tree")
    else:
        read_named(run)


def _patch(run: Invocation) -> None:
    options = Options(run.arguments, "-p --strip -i --input -d --directory -o --output")
    if options.has("--dry-run"):
        return
    inside = run.nested([run.name], "".join(options.values("-d --directory")[-1:]))
    if named := options.values("-o --output") or options.operands[:1]:
        inside.touch("edit", named)
    else:
        apply_diff(inside, options.values("-i --input"), "".join(options.values("-p --strip")[-1:]))


def apply_diff(run: Invocation, files: list[str], strip: str) -> None:
    """A unified diff, in these files or else the input. One that cannot be read may change anything."""
    texts = [_text_of(run, file) for file in files if file != "-"] or [run.given or ""]
    lines = [line for text in texts for line in text.splitlines()]
    is_plain = all(texts) and strip.isdecimal() and not any(line.startswith(("rename ", "GIT bin")) for line in lines)
    headers = [at for at, line in enumerate(lines[:-1]) if line.startswith("--- ") and lines[at + 1].startswith("+++ ")]
    if not (is_plain and headers):
        return run.touch("write", ["."], "somewhere")
    for at, end in zip(headers, [*headers[1:], len(lines)], strict=True):
        old, new = (line[4:].partition("\t")[0].strip('" ') for line in lines[at : at + 2])
        paths = [name.split("/", int(strip))[-1] for name in (old, new) if name != os.devnull]
        added = "".join(f"{line[1:]}\n" for line in lines[at + 2 : end] if line.startswith("+"))
        run.touch("delete" if new == os.devnull else "edit", paths, text=added)
    return None


def _text_of(run: Invocation, file: str) -> str:
    place = run.place(file)
    # One that this very command line writes is not on the disk yet.
    written = [each.new_text for each in run.notes.touches if each.changes_files and each.path == place]
    if written or not os.path.isfile(place) or os.path.getsize(place) > _LARGEST_PATCH:
        return "".join(written) if all(written) else ""
    return read_text(place)


def _apply_patch(run: Invocation) -> None:
    """Codex's own format, which its models also send through the shell."""
    uses = patch_files((run.given or "".join(run.arguments)).replace(UNKNOWN, ""), "")
    for use in uses:
        run.touch("delete" if use.action == "delete" else "edit", [use.path], text=use.new_text)
    if not uses:
        run.touch("write", ["."], "somewhere")


PROGRAMS: dict[str, Callable[[Invocation], None]] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "shred", "trash"), _remove),
    **dict.fromkeys(("touch", "truncate", "mkfifo", "ed", "ex", "vi", "vim", "nano", "sponge"), _edit_operands),
    **dict.fromkeys(("chmod", "chown", "chgrp"), _change_attributes),
    **dict.fromkeys(("cp", "mv", "ln", "install", "rsync"), transfer),
    **dict.fromkeys(("sed", "gsed", "perl", "ruby", "awk", "gawk"), _edit_in_place),
    **dict.fromkeys(("curl", "wget"), _download),
    **dict.fromkeys(("zip", "unzip"), _zip),
    **dict.fromkeys(_SUFFIXES, _compress),
    **dict.fromkeys(("grep", "egrep", "rg", "ag", "ack"), _search),
    **dict.fromkeys(("apply_patch", "applypatch"), _apply_patch),
    "mkdir": _make_folders,
    "tee": _tee,
    "dd": _dd,
    "sort": _sort,
    "tar": _tar,
    "patch": _patch,
}
