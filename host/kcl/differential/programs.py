"""Whole programs. One seed always gives the same program."""

import re
from dataclasses import dataclass, replace
from random import Random

from . import configs, expressions, schemas, statements, templates
from .configs import Slot
from .model import Context, Function, ListOf, MapOf, Schema, Type, Variable, has_schemas

FEATURES = ("inheritance", "mixins", "merge operators", "unions", "lambdas", "check", "packages")
BLOCK = Slot(may_span_lines=True)


@dataclass(frozen=True)
class Program:
    files: dict[str, str]
    # Only what an unconditional statement of the entry uses counts, so each of these does run.
    features: set[str]


def generate(seed: int, is_wild: bool = False) -> Program:
    random = Random(seed)
    context = Context(random, is_daring=random.random() < 0.06 and is_wild, is_wild=is_wild)
    files: dict[str, str] = {}
    exported: list[tuple[str, Variable]] = []
    for name in context.pick([[], [], [], [], [], ["base"], ["base", "apps.web"]]):
        package = Package(context, name, exported)
        package.declare(most_schemas=2)
        for _ in context.times(0, 2):
            context.pick([package.variable, package.function])()
        files[f"{name.replace('.', '/')}/lib.k"] = package.text()
        exported += [(name, it) for it in package.own if not it.text.startswith("_")]
        context.imports[name] = context.name("lib") if context.chance(0.3) else name.split(".")[-1]

    main = Package(context, "main", exported)
    main.declare(most_schemas=3)
    main.instance()
    # kcl-lib leaves some unused packages unchecked, and checks others.
    for schema in {it.package: it for it in context.schemas if it.package != "main"}.values():
        main.instance(schema)
    for _ in context.times(1, 5):
        main.statement()
    if context.chance(0.03):
        main.fault()
    return Program({"main.k": main.text(), **files}, main.features)


class Package:
    def __init__(self, context: Context, name: str, exported: list[tuple[str, Variable]]) -> None:
        context = replace(context, package=name)
        self.context = context.seeing(
            *(Variable(context.qualify(package, it.text), it.type) for package, it in exported)
        )
        self.blocks: list[str] = []
        self.own: list[Variable] = []
        self.features: set[str] = set()
        # Instances whose type is not declared. kcl-lib mistakes the others for schemas before `{`.
        self.inferred: set[str] = set()
        # Blocks that go to the end of the file, so that what uses them refers forward.
        self.postponed: list[str] = []

    def text(self) -> str:
        body = "\n".join(self.blocks + self.postponed) + "\n"
        modules = [it for it in ("json", "math", "regex") if re.search(rf"\b{it}\.", body)]
        for package, name in self.context.imports.items():
            modules.append(package if package.endswith(name) else f"{package} as {name}")
        return "".join(f"import {it}\n" for it in modules) + body

    def add(self, name: str, type: Type, text: str) -> None:
        # What reads a private variable would see it change, or not yet set.
        may_move = self.context.dares(0.2) if "_v" in text else self.context.chance(0.08)
        # Within a lambda, a schema reads a later global as Undefined.
        may_move &= self.context.is_wild or any(
            it.package == self.context.package for it in self.context.schemas
        )
        (self.postponed if may_move else self.blocks).append(text)
        self.own.append(Variable(name, type))
        self.context = self.context.seeing(self.own[-1])

    def fresh(self) -> str:
        return self.context.name("_v" if self.context.chance(0.25) else "v")

    def use(self, schema: Schema) -> None:
        self.features |= schema.features | ({"packages"} if schema.package != "main" else set())

    def declare(self, most_schemas: int) -> None:
        if self.context.chance(0.3):
            self.variable()
        # Packages share the program's size, since a large program seldom evaluates.
        for _ in self.context.times(1, most_schemas - (len(self.context.imports) > 0)):
            context = self.context
            if context.chance(0.15):
                type, name = (
                    context.pick([context.union_type, context.any_type])(),
                    context.name("T"),
                )
                # kcl-lib does not find the attributes of a schema that an alias has put in a union.
                if context.is_wild or not has_schemas(type):
                    self.blocks.append(f"type {name} = {context.spell(type)}")
                    context.aliases[type] = (context.package, name)
            texts = schemas.declare(context)
            # In kcl-lib, mixins run differently for a schema that is used before it is declared.
            may_move = context.is_wild or "mixins" not in context.schemas[-1].features
            (self.postponed if may_move and context.chance(0.08) else self.blocks).extend(texts)

    def statement(self) -> None:
        weighted = [
            (self.instance, 4),
            (self.variable, 4),
            (self.merge, 5),
            (self.unification, 2),
            (self.function, 3),
            (self.update, 3),
            (self.union, 2),
            (self.observation, 3),
        ]
        self.context.pick([method for method, weight in weighted for _ in range(weight)])()

    def variable(self, type: Type | None = None) -> None:
        name, type = self.fresh(), type or self.context.any_type()
        self.add(name, type, statements.define(self.context, name, type, self.context.pick([2, 3])))
        if name.startswith("_"):
            self.postponed.append(f"{self.context.name('v')} = {name}")

    def instance(self, schema: Schema | None = None) -> None:
        name = self.context.name("v")
        schema = schema or self.context.pick(self.context.schemas[-2:])
        self.add(name, schema, f"{name} = {configs.instance(self.context, schema, 2, BLOCK)}")
        self.inferred.add(name)
        self.use(schema)

    def union(self) -> None:
        context = self.context
        name, union = context.name("v"), context.union_type()
        type: Type = context.pick([union, ListOf(union), MapOf(union)])
        text = configs.value(context, type, 2, Slot(True, True))
        self.add(name, type, f"{name}: {context.spell(type)} = {text}")
        self.features.add("unions")

    def merge(self) -> None:
        context = self.context
        name = context.name("v")
        sources = [
            (it.text, it.type) for it in context.scope if isinstance(it.type, Schema | MapOf)
        ]
        source, type = context.pick(sources)
        patches = [configs.patch(context, type, 2, True) for _ in range(2)]
        forms = [
            f"{source} | {patches[0]}",
            f"{source} | {patches[0]} | {patches[1]}",
            f"{{**{source}, **{configs.patch(context, type, 1)}}}",
        ]
        if isinstance(type, Schema):
            forms[2] = f"{configs.head(context, type)} {forms[2]}"
            if configs.has_heirs(context, type) and not context.is_wild:
                forms.pop()
            if source in self.inferred or context.is_wild:
                forms.append(f"{source} {patches[0]}")
            # Two whole configurations often conflict.
            if context.chance(0.5):
                forms.append(f"{source} | {configs.instance(context, type, 1, BLOCK)}")
        self.add(name, type, f"{name} = {context.pick(forms)}")
        self.features.add("merge operators")

    def unification(self) -> None:
        context = self.context
        name, schema = context.name("v"), context.pick(context.schemas)
        head = configs.head(context, schema)
        bodies = [configs.body(context, schema, 2, BLOCK)]
        bodies += [configs.patch(context, schema, 2, True) for _ in context.times(1, 2)]
        self.add(name, schema, "\n".join(f"{name}: {head} {it}" for it in bodies))
        self.use(schema)
        self.features.add("merge operators")

    def function(self) -> None:
        context = self.context
        has_closure = context.chance(0.2)
        result = context.any_type(0 if has_closure and not context.is_wild else 2)
        closure = statements.signature(context, result, False) if has_closure else None
        name, type = context.name("f"), statements.signature(context, closure or result)
        if context.chance(0.15):
            callback = Function(
                ((context.name("p"), context.plain_type()),), 1, context.plain_type()
            )
            parameters = ((context.name("p"), callback), *type.parameters)
            type = Function(parameters, type.required + 1, type.result)
        self.add(name, type, f"{name} = {statements.function(context, type)}")
        for _ in context.times(1, 2):
            call = name + expressions.arguments(context, type, 1)
            call += expressions.arguments(context, closure, 1) if closure else ""
            output = context.name("v")
            self.add(output, result, f"{output} = {call}")
        self.features.add("lambdas")

    def update(self) -> None:
        context = self.context
        private = [it for it in self.own if it.text.startswith("_")]
        # Whoever has read a variable has had its last setter run early, perhaps more than once.
        if context.chance(0.6) or not private or not context.is_wild:
            name, type = context.name("_v"), context.any_type()
            self.add(name, type, statements.define(context, name, type))
            self.postponed.append(f"{context.name('v')} = {name}")
            private = [*(private if context.is_wild else []), self.own[-1]]
        self.blocks += [statements.update(self.context, private) for _ in context.times(1, 2)]

    def observation(self) -> None:
        context = self.context
        name, roll = context.name("v"), context.random.random()
        values = [it for it in expressions.reachable(context) if not isinstance(it.type, Function)]
        subject = context.pick(values)
        # What kcl-lib lists of another package's schemas depends on where they were converted.
        if roll < 0.2 and (context.is_wild or context.is_alone()):
            schema = context.pick(context.schemas)
            self.blocks.append(
                f"{name} = {context.qualify(schema.package, schema.name)}.instances()"
            )
        elif roll < 0.35:
            self.blocks += schemas.rule(context)
        elif roll < 0.45:
            self.blocks.append(f"assert {statements.claim(context, [subject])}")
        elif roll < 0.55:
            self.blocks.append(
                f"print({subject.text}, {expressions.expression(context, 'str', 1)})"
            )
        elif roll < 0.7:
            names = [name if context.dares(0.5) else context.name("v") for _ in range(3)]
            bodies = [f"{it} = {expressions.expression(context, 'int')}" for it in names]
            self.blocks.append(configs.branches(context, bodies))
        else:
            forms = [
                "[@, None, Undefined]",
                "{a = @, b = Undefined, _c = 1}",
                "@ or None",
                "typeof(@)",
            ]
            self.blocks.append(f"{name} = {context.pick(forms).replace('@', subject.text)}")

    def fault(self) -> None:
        context = self.context
        name, schema = context.name("v"), context.pick(context.schemas)
        wrong = expressions.expression(context, context.any_type(), 1)
        member = context.pick([*(it.name for it in configs.members(schema)), "unknown"])
        instance = configs.instance(context, schema, 1, Slot())
        forms = [
            f"{name} = {expressions.fill(context, context.pick(templates.FAULTS), 'int', 1)}",
            f"{name}: {context.spell(context.any_type())} = {wrong}",
            f"{name} = {configs.head(context, schema)} {{}}",
            f"{name} = {instance} | {{{member} = {wrong}}}",
            f"{name} = {instance} | {{{member} = None}}",
            f"{name} = ({instance}).unknown",
            f"{context.pick(self.own).text} = {wrong}",
        ]
        self.blocks.append(context.pick(forms))
