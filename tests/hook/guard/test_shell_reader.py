"""The shell reader against Bash itself: whatever a command line really changes, the reader must have foreseen."""

import os
import random
import shlex
import subprocess

from teamgraph_core.permissions.paths import is_within
from teamgraph_hook.guard.shell.reader import read_command

FILES = ["a.txt", "b.txt", "one/a.txt", "one/it's.txt", "two words/a.txt", "two words/$x;y.txt", "two words/in/c.txt"]
FOLDERS = ["one", "two words", "two words/in", "absent", "new", "link"]
NAMES = [*FILES, "c.txt", "new/d.txt", "link/a.txt", "one/../b.txt", "[a].txt", "ü.txt"]
PATTERNS = ["*.txt", "one/*", "*/a.tx?", "[ab].txt", "{a,one/b}.txt", "n{1..2}.txt"]
ROUNDS = int(os.environ.get("SHELL_READER_ROUNDS", "400"))


class Writer:
    """Random command lines. None names a path above the folder that it starts in."""

    def __init__(self, seed):
        self.choose = random.Random(seed).choice

    def spell(self, name):
        escaped = "".join(letter if letter.isalnum() else f"\\{letter}" for letter in name)
        halves = shlex.quote(name[:2]) + shlex.quote(name[2:])
        return self.choose([shlex.quote(name), escaped, halves, '"' + name.replace("$", "\\$") + '"', f"./{escaped}"])

    def file(self):
        return self.spell(self.choose(NAMES))

    def files(self):
        return self.choose([self.file(), self.choose(PATTERNS), f"{self.file()} {self.file()}"])

    def folder(self):
        return self.spell(self.choose(FOLDERS))

    def simple(self):
        file, files, folder = self.file(), self.files(), self.folder()
        changes = [
            *(f"echo x {operator}{file}" for operator in (">", ">> ", "1> ", "2>", "&> ", ">| ", "2>&1 > ")),
            *(f"{command} {files}" for command in ("rm -f", "touch", "truncate -s 1", "chmod 600", "gzip -f")),
            *(f"{command} {files}" for command in ("sed -i s/o/0/", "sed -E -i -e s/o/0/", "perl -pi -e s/o/0/")),
            *(f"{command} {self.file()} {file}" for command in ("cp", "mv", "ln -f", "install -m 600")),
            *(f"{command} {files} {folder}" for command in ("cp", "mv -f")),
            *(f"{command} {folder}" for command in ("rm -r", "mkdir -p", f"cp -r {self.folder()}", "mv one")),
            f"cp -t {folder} {files}",
            f"dd if=a.txt of={file}",
            f"sort -o {file} a.txt",
            f"find {folder} -name a.txt -delete",
        ]
        wrapper = self.choose(["", "", "", "env A=1 ", "A=1 ", "command ", "nice -n 1 ", "timeout 9 ", "time "])
        others = [
            f"cd {folder}",
            f"cd {folder}",
            f"echo x | tee -a {files}",
            f'name={file} && touch "$name" "${{name}}.bak"',
            f"cat <<'END' >{file}\nrm a.txt $(rm b.txt)\nEND\ntrue",
            f"cat <<END\n$(rm {file})\nEND\ntrue",
            f"echo 'rm a.txt' \"> b.txt\" # ; rm {file}\ntrue",
            "true",
            "false",
        ]
        return self.choose([wrapper + self.choose(changes), self.choose(others)])

    def line(self, depth=3):
        if not depth:
            return self.simple()
        first, second = self.line(depth - 1), self.line(self.choose(range(depth)))
        return self.choose(
            [
                *(f"{first}{joint}{second}" for joint in ("; ", "\n", " && ", " || ", " &&\n", " ; \\\n")),
                f"( {first} ); {second}",
                f"{{ {first}; }} >/dev/null; {second}",
                f"true | {{ {first}; }}; {second}",
                f"if {first}; then {second}; else {self.simple()}; fi",
                f'for each in {self.files()}; do {second}; touch "$each".new; done',
                f"case x in y) {first};; *) {second};; esac",
                f"step{depth}() {{ {first}; }}; {second}; step{depth}",
                f'echo "$( {first} )"; {second}',
                f"bash -c {shlex.quote(first)}; {second}",
                f"eval {shlex.quote(first)}; {second}",
            ]
        )


def contents(root):
    files = (path for path in root.rglob("*") if path.is_symlink() or path.is_file())
    return {str(path): (path.lstat().st_mode, path.lstat().st_mtime_ns) for path in files}


def test_every_file_that_bash_changes_was_foreseen(tmp_path):
    changes = vague = 0
    for seed in range(ROUNDS):
        root, command = tmp_path.resolve() / str(seed), Writer(seed).line(seed % 4)
        for name in FILES:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text("old\n")
            os.utime(root / name, (0, 0))
        (root / "link").symlink_to("one")
        requests = [request for request in read_command(command, str(root)) if request.changes_files]
        foreseen = [(place, request.scope) for request in requests for place in request.targets()]
        before = contents(root)

        subprocess.run(["bash", "-c", command], cwd=root, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)

        for path in {path for path, _ in before.items() ^ contents(root).items()}:
            named = [
                scope for place, scope in foreseen if place == path or (scope != "file" and is_within(path, place))
            ]
            assert named, f"seed {seed}: {command!r} changed {path}"
            changes += 1
            if set(named) == {"somewhere"}:
                vague += 1
    # A reader that answered "anything" to everything would pass the above.
    assert changes > ROUNDS
    assert vague < changes / 10
