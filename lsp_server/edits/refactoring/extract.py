"""extract_function: whole statements of a function become a function of its module."""

import ast
import itertools

from lsp_server.contracts.specs import ExtractedLines
from lsp_server.edits.refactoring import checks, layout
from lsp_server.edits.refactoring.change import Change, Refusal
from lsp_server.edits.refactoring.codebase import Codebase, Symbol
from lsp_server.edits.refactoring.flow import MarkFlow, may_swallow
from lsp_server.edits.refactoring.frames import refuse_calls_that_count_frames
from lsp_server.edits.refactoring.lifetimes import owners_of_resources
from lsp_server.edits.refactoring.members import Family
from lsp_server.edits.refactoring.receivers import types_of_parameter
from lsp_server.edits.refactoring.reflection import listings_of
from lsp_server.edits.refactoring.scopes import Comprehension, Function, bound_name, parameters_of
from lsp_server.edits.refactoring.source import Source, class_around, first_line, is_docstring, last_name
from lsp_server.edits.refactoring.standard import standard_class
from lsp_server.edits.refactoring.typing_names import has_lazy_annotations, is_ready
from lsp_server.edits.refactoring.uses import Carriers, is_global

_LEAVING = ast.Return | ast.Yield | ast.YieldFrom
_LOOPS = ast.For | ast.AsyncFor | ast.While
_ANOTHER_RANGE = "Choose other lines."


class Range:
    """Some statements of a function, and the variables that they share with the rest of it."""

    def __init__(self, source: Source, host: Function, statements: list[ast.stmt]) -> None:
        self.source, self.host, self.statements = source, host, statements
        self.scope = source.index.inner[host]
        self.nodes = dict.fromkeys(checks.walk(statements))
        self._outer = [one for one in self.scope.outward() if one.parent and not one.is_class]
        self.variables = frozenset(name for scope in self._outer for name in scope.bindings)
        self.stored = [
            name
            for name, nodes in source.index.variables.items()
            if any(
                node in self.nodes and bound_name(node) and self._is_assigned_here(node, name)
                for node in nodes
            )
        ]

    def _is_assigned_here(self, node: ast.AST, name: str) -> bool:
        return self.source.index.scope[node] is self.scope or self.source.owner(node, name) is self.scope

    def is_shared(self, node: ast.AST, name: str) -> bool:
        return self.source.owner(node, name) in self._outer

    def places(self, name: str) -> list[ast.AST]:
        return [node for node in self.source.index.variables.get(name, ()) if self.is_shared(node, name)]

    def flow(self, *, is_wary: bool = True) -> MarkFlow:
        return MarkFlow(self.source, self.is_shared, is_wary=is_wary)

    def may_be_bound_before(self, name: str) -> bool:
        first = self.statements[0]
        in_loop = any(isinstance(outer, _LOOPS) for outer in self.source.ancestors(first))
        return in_loop or any(
            self.source.start(node) < self.source.start(first)
            for node in self.scope.owner(name).bindings.get(name, ())
        )


def extract_function(codebase: Codebase, target: Symbol | Source, wanted: ExtractedLines) -> Change:
    source, name = target if isinstance(target, Source) else target.source, wanted.name
    chosen = _chosen(source, target, wanted)
    _refuse_what_cannot_move(chosen)
    refuse_calls_that_count_frames(codebase, source, chosen.statements, least_level=3)
    _refuse_clash(codebase, chosen, name)
    owners = {node.id for node in owners_of_resources(codebase, source, chosen.nodes)}
    inputs, outputs = _data_flow(chosen, owners)
    _refuse_closures(chosen, inputs)
    receiver = _receiver(codebase, chosen, name)
    top = next(one for one in (chosen.host, *source.ancestors(chosen.host)) if one in source.tree.body)
    below = chosen.host if receiver or not isinstance(top, ast.stmt) else top
    is_async = any(_awaits(chosen, node) for node in chosen.nodes)
    lines, margin = range(wanted.start_line, wanted.end_line + 1), layout.indent_of(source, below)
    step = layout.indent_of(source, chosen.host.body[0]).removeprefix(layout.indent_of(source, chosen.host))
    inputs = [variable for variable in inputs if variable != receiver]
    parameters = [receiver, *(_parameter(codebase, chosen, below, variable) for variable in inputs)]
    definition = f"{margin}{'async ' * is_async}def {name}({', '.join(filter(None, parameters))}):\n"
    definition += layout.reindented(source, chosen.statements, lines, margin + step).strip("\n") + "\n"
    call = f"{'await ' * is_async}{receiver and f'{receiver}.'}{name}({', '.join(inputs)})"
    if outputs:
        definition += f"{margin}{step}return {', '.join(outputs)}\n"
        call = f"{', '.join(outputs)} = {call}"
    change = Change(assumptions=["Nothing depends on the stack's depth, or on when a variable is freed."])
    if freed := owners.intersection(chosen.stored).difference(outputs):
        caveat = f"`{min(freed)}` would be freed earlier, and cleans up then"
        change.breaking.append(source.caveat(chosen.statements[0], caveat))
    change.assumptions += [f"No library's class uses the name `{name}`."] * bool(receiver)
    if not receiver:
        (change.unknowns if name.startswith("_") else change.breaking).extend(
            listings_of(codebase, [source.path])
        )
    above = source.line_start(layout.line_above_comments(source, below))
    change.insert(source.path, above, definition + ("\n" if receiver else "\n\n"))
    start, end = source.line_start(lines.start), source.line_start(lines.stop)
    change.replace(source.path, start, end, f"{layout.indent_of(source, chosen.statements[0])}{call}\n")
    return change


def _receiver(codebase: Codebase, chosen: Range, name: str) -> str:
    """The name of `self` where the lines need their class, and so must become a method. Else empty."""
    source, host, owner = chosen.source, chosen.host, chosen.scope.parent
    ties = checks.tied_to_class(chosen.statements)
    if not (ties if class_around(source, chosen.statements[0]) else any(map(checks.is_bare_super, ties))):
        return ""
    first = next(iter(parameters_of(host.args)), None)
    is_steady = (
        first is not None and first is not host.args.vararg and chosen.scope.bindings[first.arg] == [first]
    )
    is_on_instance = first is not None and any(
        kind.is_instance for kind in types_of_parameter(codebase, source, first)
    )
    is_static = "staticmethod" in map(last_name, host.decorator_list)
    if not (owner and owner.is_class and first and is_steady and is_on_instance) or is_static:
        raise checks.tie_refusal(source, ties[0])
    for other in codebase.mentioning(name, Change()):
        members = (scope.bindings.get(name, ()) for scope in other.index.inner.values() if scope.is_class)
        for node in itertools.chain(other.index.attributes.get(name, ()), *members):
            raise checks.clash_refusal(other, node, name)
    for base in Family(codebase, Symbol(source, owner, name)).library_bases:
        if hasattr(standard_class(base), name):
            raise Refusal(f"A name clash: {base} has a `{name}` already.", "Choose another name.")
    return first.arg


def _chosen(source: Source, target: Symbol | Source, wanted: ExtractedLines) -> Range:
    start, end = wanted.start_line, wanted.end_line
    where = f"Lines {start} to {end} of {source.path}"
    within = [source.tree] if isinstance(target, Source) else target.bindings
    hosts = [
        node
        for node in checks.walk(within)
        if isinstance(node, Function) and node.lineno < start and start <= layout.last_line(node)
    ]
    if not hosts:
        raise Refusal(
            f"{where} are not in the body of the target.", "Give lines of the file, counted from 1."
        )
    host = max(hosts, key=first_line)
    inside = [
        node for node in ast.walk(host) if isinstance(node, ast.stmt) and start <= first_line(node) <= end
    ]
    block = source.block_of(min(inside, key=source.start)) if inside else []
    statements = [one for one in block if start <= first_line(one) and layout.last_line(one) <= end]
    if statements:
        around = [
            *range(start, first_line(statements[0])),
            *range(layout.last_line(statements[-1]) + 1, end + 1),
        ]
        is_whole = not any(source.line(number).partition("#")[0].strip() for number in around)
        is_branch = source.is_elif(statements[0])
        if is_whole and not is_branch and layout.has_own_lines(source, statements[0], statements[-1]):
            return Range(source, host, statements)
    raise Refusal(f"{where} are not whole statements of one block.", _ANOTHER_RANGE)


def _refuse_what_cannot_move(chosen: Range) -> None:
    source, first = chosen.source, chosen.statements[0]
    checks.refuse_moving(source, chosen.statements)
    checks.refuse_variables_by_name(source, chosen.host)
    if first is chosen.host.body[0] and is_docstring(first):
        raise source.refusal(first, "the range holds the function's docstring", _ANOTHER_RANGE)
    if any(getattr(scope.node, "type_params", None) for scope in chosen.scope.outward()):
        raise source.refusal(chosen.host, "its type parameters cannot be passed on", "Extract it by hand.")
    for node in chosen.nodes:
        if isinstance(node, _LEAVING) and source.index.scope[node] is chosen.scope:
            word = "return" if isinstance(node, ast.Return) else "yield"
            raise source.refusal(
                node, f"a `{word}` inside the range would act on the new function", _ANOTHER_RANGE
            )
        if isinstance(node, ast.Break | ast.Continue) and _loop_of(source, node) not in chosen.nodes:
            raise source.refusal(node, f"`{ast.unparse(node)}` would be parted from its loop", _ANOTHER_RANGE)
    for name in chosen.stored:
        if declaration := chosen.scope.declared.get(name):
            raise source.refusal(
                declaration, f"the range assigns `{name}`, which is not local", _ANOTHER_RANGE
            )


def _loop_of(source: Source, node: ast.AST) -> ast.AST | None:
    for outer in source.ancestors(node):
        if isinstance(outer, _LOOPS) and node in outer.body:
            return outer
        node = outer
    return None


def _awaits(chosen: Range, node: ast.AST) -> bool:
    if not (isinstance(node, ast.Await | ast.AsyncFor | ast.AsyncWith) or getattr(node, "is_async", False)):
        return False
    scopes = chosen.source.index.scope[node].outward()
    return next(one for one in scopes if not isinstance(one.node, Comprehension)) is chosen.scope


def _refuse_clash(codebase: Codebase, chosen: Range, name: str) -> None:
    source = chosen.source
    hiding = chosen.scope.owner(name).bindings.get(name, [None])[0]
    if taken := hiding or checks.clash(source, source.index.module, name):
        raise checks.clash_refusal(source, taken, name)
    if is_global(codebase, source, name):
        raise Refusal(f"A name clash: a star import gives {source.path} a `{name}`.", "Choose another name.")
    carriers = Carriers(codebase, Symbol(source, source.index.module, name))
    for other in codebase.mentioning(name, Change()):
        if carriers.stars(other.path) and (taken := checks.clash(other, other.index.module, name)):
            raise checks.clash_refusal(other, taken, name)


def _data_flow(chosen: Range, kept_alive: set[str]) -> tuple[list[str], list[str]]:
    """The variables to pass in, and those to return."""
    source, host, (first, *_), last = chosen.source, chosen.host, chosen.statements, chosen.statements[-1]
    inside, warily = chosen.flow(is_wary=False), chosen.flow()
    unset_at_end = inside.run(chosen.statements, chosen.variables)
    # If a `with` swallows an error, a variable keeps the value that it had before the range.
    if (kept := warily.run(chosen.statements, chosen.variables)) is not None:
        unset_at_end = frozenset(filter(chosen.may_be_bound_before, kept)) | (unset_at_end or frozenset())
    read = [*inside.reads, *filter(chosen.may_be_bound_before, warily.reads)]
    onward = chosen.flow()
    onward.marks_after[last] = frozenset(chosen.stored)
    onward.run(host.body, frozenset())
    needed = kept_alive.difference(unset_at_end or ()).union(onward.reads)
    outputs = [name for name in chosen.stored if name in needed and unset_at_end is not None]
    _refuse_lost_assignments(chosen)
    inputs = list(dict.fromkeys([*read, *(name for name in outputs if name in (unset_at_end or ()))]))
    before = chosen.flow(is_wary=False)
    before.run(host.body, frozenset(chosen.scope.bindings) - {one.arg for one in parameters_of(host.args)})
    for name in inputs:
        if name in before.before.get(first, chosen.variables) and name in chosen.scope.bindings:
            reason = f"`{name}` may have no value here, so it cannot be passed to the new function"
            raise source.refusal(first, reason, "Give it a value first, or choose other lines.")
    for name in outputs:
        for node in chosen.places(name):
            is_deleted = isinstance(getattr(node, "ctx", None), ast.Del) or isinstance(
                node, ast.ExceptHandler
            )
            if is_deleted and node in chosen.nodes:
                raise source.refusal(node, f"`{name}` is unbound here, and read later", _ANOTHER_RANGE)
    return sorted(inputs, key=lambda name: min(map(source.start, chosen.places(name)))), outputs


def _refuse_lost_assignments(chosen: Range) -> None:
    """If the new function raises, it returns nothing, though the lines would have assigned some variables."""
    source, last = chosen.source, chosen.statements[-1]
    final = last.targets if isinstance(last, ast.Assign) else [getattr(last, "target", None)]
    harmless = [] if isinstance(last, _LOOPS) else final
    early = frozenset(
        name
        for name in chosen.stored
        if any(
            node in chosen.nodes and bound_name(node) and node not in harmless for node in chosen.places(name)
        )
    )
    flow = chosen.flow()
    flow.marks_on_error[last] = early
    for outer in source.ancestors(last):
        if isinstance(outer, ast.With | ast.AsyncWith) and may_swallow(outer):
            flow.marks_after[outer] = early
    flow.run(chosen.host.body, frozenset())
    for name, node in flow.reads.items():
        if name in early:
            reason = f"if the range raises, this would no longer see what it assigned to `{name}`"
            raise source.refusal(node, reason, "Include the whole `try` or `with`, or choose other lines.")


def _refuse_closures(chosen: Range, inputs: list[str]) -> None:
    """A variable that an inner function shares cannot be split in two."""
    source, start = chosen.source, chosen.source.start(chosen.statements[0])
    in_loop = any(isinstance(outer, _LOOPS) for outer in source.ancestors(chosen.statements[0]))
    for name in dict.fromkeys([*inputs, *chosen.stored]):
        places = chosen.places(name)
        owner = chosen.scope.owner(name)
        is_own = owner is chosen.scope
        writes = [node for node in places if bound_name(node) and node not in chosen.nodes]
        late = [
            node
            for node in writes
            if not isinstance(node, ast.arg) and (in_loop or source.start(node) > start)
        ]
        for node in places:
            is_deferred = checks.is_deferred(source, node, chosen.scope)
            if node in chosen.nodes:
                is_reassigned = bool(late) or (in_loop and name in chosen.stored)
                is_split = is_deferred and (is_reassigned or (not is_own and len(writes) > 1))
            else:
                is_earlier = in_loop or source.start(node) < start
                is_split = isinstance(node, ast.Nonlocal) or (
                    is_deferred and is_earlier and name in chosen.stored
                )
            if is_split:
                reason = f"an inner function shares `{name}` with code on the other side of the range"
                raise source.refusal(node, reason, _ANOTHER_RANGE)
        if not is_own and late and isinstance(owner.node, Function):
            raise source.refusal(late[0], f"`{name}` may have no value when it is passed", _ANOTHER_RANGE)


def _parameter(codebase: Codebase, chosen: Range, top: ast.stmt, name: str) -> str:
    """With the annotation that the variable has, where that holds and can be evaluated."""
    source, arguments = chosen.source, chosen.host.args
    first, *others = chosen.scope.owner(name).bindings[name]
    if (
        others
        or not isinstance(first, ast.arg)
        or not first.annotation
        or first in (arguments.vararg, arguments.kwarg)
    ):
        return name
    names = [node for node in ast.walk(first.annotation) if isinstance(node, ast.Name)]
    is_visible = all(source.owner(node, node.id).parent is None for node in names)
    is_usable = has_lazy_annotations(source) or all(
        is_ready(codebase, source, top, node.id) for node in names
    )
    return f"{name}: {source.code(first.annotation)}" if is_visible and is_usable else name
