"""What the usual file utilities do to the files that they are given."""

import os
from collections.abc import Callable
from itertools import takewhile

from teamgraph_core.shell.options import Options
from teamgraph_hook.events import FileUse
from teamgraph_hook.guard.access import files_below
from teamgraph_hook.guard.shell.expansion import UNKNOWN
from teamgraph_hook.guard.shell.invocation import Invocation
from teamgraph_hook.patches import hunk_edits, patch_files

_RECURSIVE = "-r -R --recursive"
_MAX_PATCH_BYTES = 10_000_000
_SUFFIXES = {"gzip": ".gz", "gunzip": ".gz", "bzip2": ".bz2", "bunzip2": ".bz2", "xz": ".xz", "unxz": ".xz"}


def read_arguments(run: Invocation) -> None:
    named = [word.partition("=")[2] if word.startswith("-") else word for word in run.arguments]
    run.record("read", [path for path in named if os.path.isfile(run.absolute(path))])


def _remove(run: Invocation) -> None:
    run.record("delete", Options(run.arguments).operands, "tree")


def _make_folders(run: Invocation) -> None:
    run.record("mkdir", Options(run.arguments, "-m --mode").operands)


def _edit_operands(run: Invocation) -> None:
    run.record("edit", Options(run.arguments, "-d -r -t -s -c --date --reference --size").operands)


def _tee(run: Invocation) -> None:
    options = Options(run.arguments)
    for path in options.operands:
        run.log.add_output(path, run.cwd, run.stdin or UNKNOWN, appends=options.has("-a --append"))


def _change_attributes(run: Invocation) -> None:
    # A mode such as `-x` looks like an option, so the first operand is a file if there is one of that name.
    options = Options(run.arguments)
    first = [path for path in options.operands[:1] if os.path.lexists(run.absolute(path))]
    run.record("edit", first + options.operands[1:], "tree" if options.has("-R --recursive") else "file")


def transfer(run: Invocation) -> None:
    """Read `cp`, `mv`, `ln`, `install` and `rsync`."""
    with_value = "-e --exclude --include" if run.name == "rsync" else "-t --target-directory -S --suffix"
    options = Options(run.arguments, f"{with_value} -m -o -g" if run.name == "install" else with_value)
    if run.name == "install" and options.has("-d"):
        run.record("mkdir", options.operands)
        return
    folders = [] if run.name == "rsync" else options.values("-t --target-directory")
    operands = options.operands + (folders[-1:] or (["."] if len(options.operands) == 1 else []))
    *sources, target = operands or [""]
    path = run.absolute(target)
    # What came earlier on the line may have made the target a folder, or removed it.
    may_be_folder = os.path.isdir(path) or run.log.may_have_new_files(path) or target.endswith("/") or bool(folders)
    may_be_no_folder = not os.path.isdir(path) or run.log.may_be_deleted(path)
    if run.name == "ln" and options.has("-n") and os.path.islink(path):
        may_be_no_folder = True
    with_new_files = [source for source in sources if run.log.may_have_new_files(run.absolute(source))]
    for source in sources:
        copies_contents = options.has("-T --no-target-directory") or (run.name == "rsync" and source.endswith("/"))
        name = source.lstrip("/") if options.has("--parents") else os.path.basename(source.rstrip("/"))
        targets = [os.path.join(target, name)] if may_be_folder and not copies_contents else []
        if may_be_no_folder or copies_contents:
            targets.append(target)
        for each in targets:
            # The content goes to one place only, which is the folder if the line may have made one.
            _transfer_one(run, options, source, each, takes_content=each == targets[0])
            if source in with_new_files:
                run.record("write", [os.path.join(each, UNKNOWN)])
    if run.name == "rsync" and any(word.startswith("--del") for word in run.arguments):
        run.record("delete", [target], "somewhere")


def _transfer_one(run: Invocation, options: Options, source: str, target: str, *, takes_content: bool) -> None:
    path = run.absolute(source)
    if run.name in ("ln", "cp") and options.has("-s --symbolic --symbolic-link"):
        run.record("write", [target])
        run.log.add_link(run.absolute(target), source)
        return
    if run.name == "mv" or options.has("--remove-source-files"):
        run.record("delete", [source], "tree")
    elif run.name == "ln" or (run.name == "cp" and options.has("-l --link")):
        run.record("edit", [source], "tree")  # A hard link is a second way to write the file.
    run.record("read", [source], "tree")
    if os.path.isdir(path):
        files = files_below(path)
        run.record("mkdir", [target])
        for file in [UNKNOWN] if files is None else files:
            origin = os.path.join(source, file) if takes_content else ""
            run.record_use(FileUse("write", os.path.join(target, file), source=origin))
    else:
        run.record_use(FileUse("write", target, source=source if takes_content else ""))
    if os.path.islink(path):
        run.log.add_link(run.absolute(target), os.readlink(path))


def _edit_in_place(run: Invocation) -> None:
    """Read `sed`, `perl`, `ruby` and `awk`, which change files only when told to."""
    is_sed, is_awk = run.name.endswith("sed"), run.name.endswith("awk")
    scripts = "-e -f --expression --file" if is_sed or is_awk else "-e -E"
    with_value = f"{scripts} -F -v -i" if is_awk else scripts if is_sed else f"{scripts} -I -M -m"
    # A backup's suffix may follow `-i`, and on macOS an empty one must.
    arguments = [word.partition(".")[0] if word[:1] == "-" and "i." in word[:6] else word for word in run.arguments]
    options = Options(list(filter(None, arguments)), with_value)
    files = options.operands if options.has(scripts) else options.operands[1:]
    in_place = "inplace" in options.values("-i") if is_awk else options.has("-i --in-place")
    run.record("edit" if in_place else "read", files)


def _dd(run: Invocation) -> None:
    run.record("write", [word[3:] for word in run.arguments if word.startswith("of=")])
    run.record("read", [word[3:] for word in run.arguments if word.startswith("if=")])


def _sort(run: Invocation) -> None:
    run.record("write", Options(run.arguments, "-o --output -k -t").values("-o --output"))
    read_arguments(run)


def _download(run: Invocation) -> None:
    named = "-o --output" if run.name == "curl" else "-O --output-document -o"
    options = Options(run.arguments, f"{named} -P --directory-prefix --output-dir -H -d -X -u -w -A")
    run.record("write", [path for path in options.values(named) if path != "-"])
    if options.has("-O --remote-name") if run.name == "curl" else not options.has("-O --output-document --spider"):
        run.record("write", options.values("-P --directory-prefix --output-dir") or ["."], "somewhere")


def _tar(run: Invocation) -> None:
    arguments = [f"-{word}" if index == 0 and word.isalpha() else word for index, word in enumerate(run.arguments)]
    options = Options(arguments, "-f --file -C --directory --exclude")
    folder = options.last("-C --directory") or "."
    if options.has("-x --extract") and not options.has("-O --to-stdout"):
        run.record("write", [folder], "somewhere")
    elif options.has("-c --create -r -u"):
        run.record("write", [path for path in options.values("-f --file") if path != "-"])
        run.record("read", [os.path.join(folder, path) for path in options.operands], "tree")


def _zip(run: Invocation) -> None:
    options = Options(run.arguments, "-d -x")
    if run.name == "zip":
        run.record("write", options.operands[:1])
        run.record("read", options.operands[1:], "tree")
    elif not options.has("-l -p -t -v"):
        run.record("write", options.values("-d") or ["."], "somewhere")


def _compress(run: Invocation) -> None:
    options, suffix = Options(run.arguments), _SUFFIXES[run.name]
    if options.has("-c --stdout -l -t"):
        read_arguments(run)
        return
    made = [path.removesuffix(suffix) if path.endswith(suffix) else path + suffix for path in options.operands]
    run.record("write", made)
    run.record("read" if options.has("-k --keep") else "delete", options.operands, "tree")


def _search(run: Invocation) -> None:
    options = Options(run.arguments, "-e -f -m -A -B -C -g -t --glob --type --include --exclude --exclude-dir")
    paths = options.operands if options.has("-e -f --files") else options.operands[1:]
    if run.name in ("rg", "ag", "ack") or options.has(_RECURSIVE):
        run.record("read", paths or ["."], "tree")
    else:
        read_arguments(run)


def _patch(run: Invocation) -> None:
    options = Options(run.arguments, "-p --strip -i --input -d --directory -o --output")
    if options.has("--dry-run"):
        return
    inside = run.nested([run.name], options.last("-d --directory"))
    if named := options.values("-o --output") or options.operands[:1]:
        inside.record("edit", named)
    else:
        apply_diff(inside, options.values("-i --input"), options.last("-p --strip"))


def apply_diff(run: Invocation, files: list[str], strip: str) -> None:
    """Read a unified diff from these files or else the input. One that cannot be read may change anything."""
    texts = [_text_of(run, file) for file in files if file != "-"] or [run.stdin or ""]
    lines = [line for text in texts for line in text.splitlines()]
    is_plain = all(texts) and strip.isdecimal() and not any(line.startswith(("rename ", "GIT bin")) for line in lines)
    headers = [
        index
        for index, line in enumerate(lines[:-1])
        if line.startswith("--- ") and lines[index + 1].startswith("+++ ")
    ]
    if not (is_plain and headers):
        run.record("write", ["."], "somewhere")
        return
    for index, end in zip(headers, [*headers[1:], len(lines)], strict=True):
        old, new = (line[4:].partition("\t")[0].strip('" ') for line in lines[index : index + 2])
        paths = [name.split("/", int(strip))[-1] for name in (old, new) if name != os.devnull]
        run.record("delete" if new == os.devnull else "edit", paths)
        # The lines that introduce the next file, and an email's signature, belong to no hunk.
        hunks = takewhile(lambda line: not line.startswith("diff ") and line != "-- ", lines[index + 2 : end])
        for edit in hunk_edits(paths[-1], list(hunks)) if new != os.devnull else []:
            run.record_use(edit)


def _text_of(run: Invocation, file: str) -> str:
    path = run.absolute(file)
    # One that this very command line writes is not on the disk yet.
    written = [each.new_text for each in run.log.requests if each.changes_files and each.path == path]
    if written or not os.path.isfile(path) or os.path.getsize(path) > _MAX_PATCH_BYTES:
        return "".join(written) if all(written) else ""
    with open(path, encoding="utf-8-sig", errors="replace") as opened:
        return opened.read()


def _apply_patch(run: Invocation) -> None:
    """Read Codex's own patch format, which its models also send through the shell."""
    uses = patch_files((run.stdin or "".join(run.arguments)).replace(UNKNOWN, ""), "")
    for use in uses:
        run.record_use(use)
    if not uses:
        run.record("write", ["."], "somewhere")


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
