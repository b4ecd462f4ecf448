"""The programs that run another, and where in their arguments that one is."""

from teamgraph_core.shell.options import Options

WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox"), ""),
    "exec": "-a",
    "time": "-f -o",
    "nice": "-n",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -p -C --user --group",
    "doas": "-u",
    "timeout": "-s -k --signal --kill-after",
}
"""Each with its options that take a value, as the three lists below give them too."""
ENV_OPTIONS = "-u --unset -C --chdir"
XARGS_OPTIONS = "-I -n -P -L -d -E -s -a"
SHELL_OPTIONS = "-o -O"
SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
EXEC_ACTIONS = ("-exec", "-execdir", "-ok", "-okdir")
"""The actions of `find` that run a command."""


def wrapped_command(program: str, arguments: list[str], with_value: str) -> list[str]:
    """Return the words of the command that a wrapper runs, or none if it runs nothing."""
    options = Options(arguments, with_value, stop_at_operand=True)
    if program == "command" and options.has("-v -V"):
        return []
    words = options.operands[1:] if program == "timeout" else options.operands
    while program in ("sudo", "env") and words and "=" in words[0]:
        words = words[1:]
    return words


def end_of_exec(expression: list[str], start: int) -> int:
    """Return the index of the word that ends the command of a `find` action."""
    return next((index for index in range(start, len(expression)) if expression[index] in (";", "+")), len(expression))
