"""The structure of a Bash command line."""

from collections.abc import Iterator

from teamgraph_core.shell.scanner import ParseError, Part, Redirect, Scanner, Word

_CLOSERS = ("then", "elif", "else", "fi", "do", "done", "esac", "}")


class Node:
    """One of:

    - `simple`: its `words`.
    - `sequence`, `subshell` or `not`: of its `children`.
    - `and`, `or`: two children.
    - `find-xargs`: a pipeline of those two simple commands.
    - `if`: a condition, and what runs when it holds and when it does not.
    - `while`: a condition and a body. `case`: its branches. Their `words` are only expanded.
    - `for`: a body, run with `name` set to each of the `words`. `function`: a body, called `name`.
    """

    def __init__(self, kind: str, *children: "Node", name: str = "", words: list[Word] | None = None) -> None:
        self.kind = kind
        self.children = children
        self.name = name
        self.words = words or []
        self.redirects: list[Redirect] = []


class Parser(Scanner):
    def commands(self) -> Iterator[Node]:
        """Yield the commands one at a time, because a shell runs what comes before a mistake. Raises ParseError."""
        yield from self._until_closer()
        if not self.at_end():
            raise ParseError

    def substitution(self, text: str | None = None) -> Node:
        if text is not None:
            return Node("sequence", *Parser(text).commands())
        return self._closed_by(")")

    def _until_closer(self) -> Iterator[Node]:
        while True:
            self.skip_lines()
            if self.at_end() or self.peek(")", ";;", ";&") or self.keyword() in _CLOSERS:
                return
            node = self._chain()
            if self.accept("&"):
                node = Node("subshell", node)
            elif not self.peek(";;", ";&"):
                self.accept(";")
            # A here-document begins on the next line, and its command is not complete without it.
            self.read_heredocs()
            yield node

    def _sequence(self) -> Node:
        return Node("sequence", *self._until_closer())

    def _closed_by(self, closer: str) -> Node:
        node = self._sequence()
        if not (self.accept(closer) if closer == ")" else self.accept_keyword(closer)):
            raise ParseError
        return node

    def _chain(self) -> Node:
        node = self._pipeline()
        while operator := self.accept("&&", "||"):
            self.skip_lines()
            node = Node("and" if operator == "&&" else "or", node, self._pipeline())
        return node

    def _pipeline(self) -> Node:
        if self.accept_keyword("!"):
            return Node("not", self._pipeline())
        stages = [self._command()]
        while not self.peek("||") and self.accept("|&", "|"):
            self.skip_lines()
            stages.append(self._command())
        programs = [stage.words[0][0].text if stage.kind == "simple" and stage.words else "" for stage in stages]
        if programs == ["find", "xargs"]:
            return Node("find-xargs", *stages)
        return stages[0] if len(stages) == 1 else Node("sequence", *(Node("subshell", stage) for stage in stages))

    def _command(self) -> Node:
        node = self._compound()
        if node is None:
            return self._simple()
        while redirect := self.redirect():
            node.redirects.append(redirect)
        return node

    def _compound(self) -> Node | None:
        if self.accept("(("):
            return Node("case", words=[self.arithmetic()])
        if self.accept("("):
            return Node("subshell", self._closed_by(")"))
        keyword = self.accept_keyword("{", "if", "while", "until", "for", "select", "case", "function", "[[", "time")
        match keyword:
            case "{":
                return self._closed_by("}")
            case "if":
                return self._if()
            case "while" | "until":
                return Node("while", self._closed_by("do"), self._closed_by("done"))
            case "for" | "select":
                return self._for()
            case "case":
                return self._case()
            case "function":
                return self._function(self._required_word())
            case "[[":
                return self._test()
            case "time":
                self.accept_keyword("-p")
                return self._command()
        return None

    def _if(self) -> Node:
        condition, body = self._closed_by("then"), self._sequence()
        if self.accept_keyword("elif"):
            return Node("if", condition, body, self._if())
        self.accept_keyword("else")
        return Node("if", condition, body, self._closed_by("fi"))

    def _for(self) -> Node:
        if self.accept("(("):
            name, words = "", [self.arithmetic()]
        else:
            name, words = self._required_word()[0].text, [[Part("opaque")]]
        if self.accept_keyword("in"):
            words = list(iter(self.word, []))
        self.accept(";")
        self._closed_by("do")
        return Node("for", self._closed_by("done"), name=name, words=words)

    def _case(self) -> Node:
        words, branches = [self._required_word()], []
        self.accept_keyword("in")
        self.skip_lines()
        while not self.accept_keyword("esac"):
            self.accept("(")
            while not self.accept(")"):
                words.append(self._required_word())
                self.accept("|")
            branches.append(self._sequence())
            self.accept(";;&", ";;", ";&")
            self.skip_lines()
        return Node("case", *branches, words=words)

    def _function(self, name: Word) -> Node:
        if self.accept("(") and not self.accept(")"):
            raise ParseError
        self.skip_lines()
        return Node("function", self._command(), name=name[0].text)

    def _test(self) -> Node:
        """Parse up to `]]`. Here `<` and `>` compare, and do not redirect."""
        words = []
        while not self.accept_keyword("]]"):
            if not self.accept("&&", "|", "<", ">", "(", ")", "\n"):
                words.append(self._required_word())
        return Node("case", words=words)

    def _simple(self) -> Node:
        node = Node("simple")
        while True:
            if redirect := self.redirect():
                node.redirects.append(redirect)
            elif word := self.word():
                node.words.append(word)
            elif len(node.words) == 1 and self.peek("("):
                return self._function(node.words[0])
            elif node.words or node.redirects:
                return node
            else:
                raise ParseError

    def _required_word(self) -> Word:
        if not (word := self.word()):
            raise ParseError
        return word
