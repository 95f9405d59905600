"""Whether matching a regular expression can take exponential time. It is read, and never run.

The pattern becomes an automaton whose moves are in the order in which a backtracking matcher tries them. The
matcher comes to a path only after all paths before it have failed. So the time is exponential if two paths
over one text lead from a state back to itself, and some ending of the text makes all earlier paths fail.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import combinations, product
from typing import Any, TypeVar

from lsp_server.engine.models.alphabets import ASCII, characters_in, parse

_MOST_STATES = 4000
_MOST_PAIRS = 200_000
_LONGEST_COUNT = 16
"""A count that may vary by more is as good as unbounded."""
_MATCHED, _AT_END, _BEFORE_BREAK, _AFTER_BREAK = -1, -2, -3, -4
"""The final states. From the first, any text may follow; from the third, one line break; else nothing."""

_Node = TypeVar("_Node", bound=Hashable)
_Moves = Callable[[_Node], list[list[_Node]]]
"""For each class of characters, the nodes that it leads to, once for each way."""


class _TooLarge(Exception):
    pass


@lru_cache(maxsize=512)
def is_exponential(pattern: str, flags: int = 0, method: str = "search") -> bool:
    """False also where the pattern is invalid, or too large to decide."""
    try:
        parsed = parse(pattern, flags)
        if not _has_choice_in_loop(parsed, in_loop=False):
            return False
        automaton = _Automaton(parsed, method)
        return _is_ambiguous(_explored(automaton.start, automaton.moves)) and _is_ambiguous_when_tried(
            automaton
        )
    except (re.error, OverflowError, RecursionError, ValueError, _TooLarge):
        return False


def _has_choice_in_loop(items: Any, *, in_loop: bool) -> bool:
    for code, operand in items:
        if code.name == "BRANCH":
            inner, is_choice, is_loop = operand[1], True, False
        elif code.name in ("MAX_REPEAT", "MIN_REPEAT"):
            inner, is_choice, is_loop = [operand[2]], operand[0] != operand[1], _is_loop(operand)
        elif code.name == "SUBPATTERN":
            inner, is_choice, is_loop = [operand[-1]], False, False
        else:
            continue
        if (in_loop and is_choice) or any(
            _has_choice_in_loop(one, in_loop=in_loop or is_loop) for one in inner
        ):
            return True
    return False


def _is_loop(repeat: Any) -> bool:
    return bool(repeat[1] - repeat[0] > _LONGEST_COUNT)


class _Automaton:
    """Its states are those that read a character, and the final ones."""

    def __init__(self, parsed: Any, method: str) -> None:
        self._steps: list[tuple[str, list[int]]] = []
        self._reads: dict[int, frozenset[str]] = {}
        self._closures: dict[tuple[int, frozenset[int], bool], list[int]] = {}
        end = _AT_END if method == "fullmatch" else _MATCHED
        first = self._sequence(parsed, end, parsed.state.flags, in_loop=False)
        if method not in ("match", "fullmatch"):
            first = self._add("choice", first)
            self._steps[first][1].append(self._reading(ASCII, first))
        self.start = self._closure(first, frozenset(), is_start=True)
        sets = [*dict.fromkeys(self._reads.values()), frozenset("\n")]
        everything = sorted(ASCII.union(*sets))
        self.characters = list({tuple([one in each for each in sets]): one for one in everything}.values())
        """One of each class that the pattern does not tell apart."""

    def after(self, state: int, character: str) -> list[int]:
        if state < 0:
            is_break = state == _BEFORE_BREAK and character == "\n"
            return [_MATCHED] if state == _MATCHED else [_AFTER_BREAK] * is_break
        if character not in self._reads[state]:
            return []
        return self._closure(self._steps[state][1][0], frozenset(), is_start=False)

    def moves(self, state: int) -> list[list[int]]:
        return [self.after(state, character) for character in self.characters]

    def _add(self, kind: str, *targets: int) -> int:
        if len(self._steps) > _MOST_STATES:
            raise _TooLarge
        self._steps.append((kind, list(targets)))
        return len(self._steps) - 1

    def _reading(self, characters: frozenset[str], then: int) -> int:
        self._reads[state := self._add("read", then)] = characters
        return state

    def _sequence(self, items: Any, then: int, flags: int, *, in_loop: bool) -> int:
        for item in reversed(list(items)):
            then = self._item(item, then, flags, in_loop=in_loop)
        return then

    def _item(self, item: Any, then: int, flags: int, *, in_loop: bool) -> int:
        code, operand = item
        match code.name:
            case "LITERAL" | "NOT_LITERAL" | "IN" | "ANY":
                return self._reading(_matched_by(item, flags), then)
            case "SUBPATTERN":
                return self._sequence(operand[-1], then, (flags | operand[1]) & ~operand[2], in_loop=in_loop)
            case "BRANCH":
                return self._add(
                    "choice", *[self._sequence(one, then, flags, in_loop=in_loop) for one in operand[1]]
                )
            case "MAX_REPEAT" | "MIN_REPEAT":
                return self._repeat(
                    operand, then, flags, in_loop=in_loop, is_greedy=code.name == "MAX_REPEAT"
                )
            case "AT" if "BEGINNING" in operand.name:
                return self._add("start", then)
            case "AT" if "END" in operand.name:
                kind = "end" if "STRING" in operand.name else "line's end" if flags & re.MULTILINE else "$"
                return self._add(kind, then)
        # Look-arounds, word boundaries and atomic groups are how a loop is kept from being ambiguous.
        return self._add("choice") if in_loop else then

    def _repeat(self, repeat: Any, then: int, flags: int, *, in_loop: bool, is_greedy: bool) -> int:
        least, most, body = repeat
        order, onward = 1 if is_greedy else -1, then
        if _is_loop(repeat):
            onward = self._add("greedy loop" if is_greedy else "lazy loop")
            self._steps[onward][1].extend([self._sequence(body, onward, flags, in_loop=True), then])
        else:
            for _ in range(most - least):
                onward = self._add(
                    "choice", *[self._sequence(body, onward, flags, in_loop=in_loop), then][::order]
                )
        for _ in range(min(least, _MOST_STATES)):
            onward = self._sequence(body, onward, flags, in_loop=in_loop or _is_loop(repeat))
        return onward

    def _closure(self, step: int, entered: frozenset[int], *, is_start: bool) -> list[int]:
        """The states that follow without reading, in order. Two ways to one say as much as more."""
        if step < 0 or step in self._reads:
            return [step]
        if (key := (step, entered, is_start)) not in self._closures:
            if len(self._closures) > _MOST_PAIRS:
                raise _TooLarge
            found: list[int] = []
            for state in self._following(step, entered, is_start=is_start):
                found += [state] * (found.count(state) < 2)
            self._closures[key] = found
        return self._closures[key]

    def _following(self, step: int, entered: frozenset[int], *, is_start: bool) -> Iterator[int]:
        kind, targets = self._steps[step]
        ways = [(target, entered) for target in targets if is_start or kind != "start"]
        if kind.endswith("loop"):
            # A round that has read nothing is the last.
            ways = [(targets[0], entered | {step})] * (step not in entered) + [(targets[1], entered - {step})]
        for target, inside in ways[::-1] if kind == "lazy loop" else ways:
            for state in self._closure(target, inside, is_start=is_start):
                if kind not in ("end", "$", "line's end"):
                    yield state
                elif kind == "line's end" and state == _MATCHED:
                    yield from (_AT_END, self._reading(frozenset("\n"), _MATCHED))
                elif state < 0:
                    yield _BEFORE_BREAK if kind == "$" and state != _AT_END else _AT_END
                elif kind != "end" and "\n" in self._reads[state]:
                    yield self._reading(frozenset("\n"), self._steps[state][1][0])


def _matched_by(item: Any, flags: int) -> frozenset[str]:
    code, operand = item
    if code.name == "ANY":
        return ASCII if flags & re.DOTALL else ASCII - {"\n"}
    characters = characters_in([item])
    if not flags & re.IGNORECASE:
        return characters
    if code.name == "NOT_LITERAL" or (code.name == "IN" and operand[0][0].name == "NEGATE"):
        return frozenset(one for one in characters if one.swapcase() in characters)
    return characters | {one.swapcase() for one in characters}


_Try = tuple[int, frozenset[int]]
"""A state, with those of the paths that the matcher tries first."""


def _is_ambiguous_when_tried(automaton: _Automaton) -> bool:
    def advanced(states: frozenset[int], character: str) -> frozenset[int]:
        return frozenset([after for state in states for after in automaton.after(state, character)])

    @cache
    def may_fail(states: frozenset[int]) -> bool:
        reached, seen = [states], {states}
        for current in reached:
            if min(current, default=0) >= 0:
                return True
            if len(seen) > _MOST_STATES:
                raise _TooLarge
            for onward in [advanced(current, one) for one in automaton.characters if _MATCHED not in current]:
                reached += [onward] * (onward not in seen)
                seen.add(onward)
        return False

    def tries(earlier: frozenset[int], states: list[int]) -> list[_Try]:
        found = [(state, earlier.union(states[:position])) for position, state in enumerate(states)]
        return [(state, before) for state, before in found if state >= 0 and may_fail(before)]

    def moves(node: _Try) -> list[list[_Try]]:
        return [tries(advanced(node[1], one), automaton.after(node[0], one)) for one in automaton.characters]

    return _is_ambiguous(_explored(tries(frozenset(), automaton.start), moves))


def _explored(start: Iterable[_Node], moves: _Moves[_Node]) -> list[list[list[int]]]:
    """The moves of each node that can be reached, with the nodes numbered."""
    nodes = list(dict.fromkeys(start))
    numbers = {node: number for number, node in enumerate(nodes)}
    graph = []
    for node in nodes:
        onward = moves(node)
        for target in [target for targets in onward for target in targets]:
            if target not in numbers:
                numbers[target] = len(nodes)
                nodes.append(target)
        if len(nodes) > _MOST_STATES:
            raise _TooLarge
        graph.append([[numbers[target] for target in targets] for targets in onward])
    return graph


def _is_ambiguous(graph: list[list[list[int]]]) -> bool:
    """Whether two paths over one text part and meet again within a strongly connected component."""
    component = _components([{target for targets in moves for target in targets} for moves in graph])
    inner = [
        [[target for target in targets if component[target] == component[node]] for targets in moves]
        for node, moves in enumerate(graph)
    ]
    pairs = list({pair: None for moves in inner for targets in moves for pair in combinations(targets, 2)})
    seen = set(pairs)
    for first, second in pairs:
        if first == second:
            return True
        if len(pairs) > _MOST_PAIRS:
            raise _TooLarge
        onward = {
            pair for targets in zip(inner[first], inner[second], strict=True) for pair in product(*targets)
        }
        pairs += sorted(onward - seen)
        seen |= onward
    return False


def _components(successors: list[set[int]]) -> dict[int, int]:
    """Kosaraju's algorithm: for each node, one that stands for its strongly connected component."""
    finished: list[int] = []
    seen: set[int] = set()
    pending = [(node, False) for node in range(len(successors))]
    while pending:
        node, is_done = pending.pop()
        if is_done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            pending += [(node, True), *[(target, False) for target in successors[node]]]
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    component: dict[int, int] = {}
    for root in reversed(finished):
        members = [root]
        for node in members:
            if node not in component:
                component[node] = root
                members += predecessors[node]
    return component
