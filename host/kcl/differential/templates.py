"""Expressions by the type of their value. `<int>` stands for any expression of that type.

`<T>` is the type in question, `<I>` its item, and `<U>` one other type, the same throughout.
`<n>` is a small positive number, and `<key>` a quoted key.
"""

KEYS = ("app", "env", "tier", "zone")

LITERALS = {
    "int": [
        *map(str, range(10)),
        "(-1)",
        "(-7)",
        "12",
        "80",
        "443",
        "0x1F",
        "0o17",
        "0b101",
        "1_000",
    ],
    "float": ["0.5", "1.0", "2.25", "(-1.5)", "0.1", "3.14", "100.0", "1e3", "2.5e-3", "0.0"],
    "bool": ["True", "False"],
    "str": [
        *(
            f'"{it}"'
            for it in ["", "a", "web", "db-1", "Hello World", " pad ", "a,b,c", "42", "x.y"]
        ),
        *["'single'", '"ünï"', r'"tab\there"', r'"two\nlines"', r'r"raw\n"', r'"say \"hi\""'],
    ],
}

PLAIN = {
    "int": [
        *(f"(<int> {it} <int>)" for it in "++--*&|^"),
        *(f"(<int> {it} <n>)" for it in ["//", "%", "<<", ">>"]),
        "(<int> + <int> * <n> - <int>)",
        "(<int> - <int> % <n> // <n>)",
        "(<n> ** <n>)",
        "(-<int>)",
        "(~<int>)",
        "(<int> or <int>)",
        "int(<int> and <int>)",
        "abs(<int>)",
        "int(<float>)",
        "int(<bool>)",
        "int(str(<int>))",
        "int(<n>Ki)",
        "len(<str>)",
        "len(<[U]>)",
        "len(<{U}>)",
        "max(<int>, <int>)",
        "min([<int>, *<[int]>])",
        "sum(<[int]>, 0)",
        "<str>.count(<key>)",
        '<str>.find("e")',
        "math.floor(<float>)",
        "math.gcd(<n>, <n>)",
    ],
    "float": [
        *(f"(<float> {it} <float>)" for it in "+-*"),
        "(<float> * <int>)",
        "(<int> + <float>)",
        "(<float> / <n>)",
        "(<int> / <n>)",
        "(-<float>)",
        "float(<int>)",
        "abs(<float>)",
        "max(<float>, <float>)",
        "round(<float>, <n>)",
    ],
    "bool": [
        *(f"(<int> {it} <int>)" for it in ["<", "<=", ">", ">=", "==", "!="]),
        "(<int> < <int> <= <int>)",
        "(<float> > <int>)",
        "bool(<int> and <str>)",
        "(<U> == <U>)",
        "([<U>] != [<U>])",
        "(<U> is None)",
        "(<U> is not Undefined)",
        "(<bool> and <bool>)",
        "(<bool> or <bool> and not <bool>)",
        "(not <bool>)",
        "bool(not <U>)",
        "bool(<U>)",
        "(<int> in <[int]>)",
        "(<str> not in <[str]>)",
        "(<key> in <{U}>)",
        "(<str> in <str>)",
        "<str>.startswith(<str>)",
        "<str>.endswith(<str>)",
        *(f"<str>.is{it}()" for it in ["digit", "alpha", "alnum", "lower", "upper", "space"]),
        "isunique(<[int]>)",
        "multiplyof(<int>, <n>)",
        'regex.match(<str>, "^[a-z]+$")',
    ],
    "str": [
        "(<str> + <str>)",
        '(<str> + "-" + <str>)',
        "(<str> * <n>)",
        "(<str> or <str>)",
        *(f"<str>.{it}()" for it in ["upper", "lower", "title", "capitalize", "strip", "lstrip"]),
        "<str>.replace(<key>, <str>)",
        '<str>.replace("e", <str>, 1)',
        "<str>.removeprefix(<str>)",
        '<str>.rstrip("b1 ")',
        "<str>[:<n>]",
        "<str>[-<n>:]",
        "<str>[::-1]",
        '(<str> + "z")[0]',
        "<str>.join(<[str]>)",
        '"{}:{}".format(<str>, <int>)',
        '"{1}/{0}/{k}".format(<bool>, <U>, k=<float>)',
        "str(<U>)",
        "typeof(<U>)",
        "typeof(<U>, full_name=True)",
        "hex(abs(<int>))",
        "json.encode(<U>)",
    ],
}

LIST = [
    "(<T> + <T>)",
    "(<T> * 2)",
    "(<T> or <T>)",
    "[*<T>, <I>]",
    "[<I>, *<T>, *<T>]",
    "[*<T>][:<n>]",
    "list(<T>)[1:]",
    "[*<T>][::-1]",
]

LIST_OF = {
    "int": ["range(<n>)", "range(1, 7, <n>)", "sorted(<T>)", "(<T> | <T>)"],
    "str": [
        '<str>.split(",")',
        "<str>.split()",
        "<str>.splitlines()",
        "sorted(<T>, reverse=True)",
        "list(<{U}>)",
        "(<T> | <T>)",
    ],
}

MAP = ["(<T> | <T>)", "(<T> or <T>)"]
MAP_LITERALS = ["{**<T>}", "{**<T>, <key> = <I>}", "(<T> | {<key> = <I>})"]

ANY = [
    "(<T> if <bool> else <T>)",
    "(<T> if <U> else <T> if <bool> else <T>)",
    "[<T>][-1]",
    "(<[T]> + [<T>])[0]",
]

# KCL expects a dictionary to have the type of the place it is written in, even as an operand.
DARING = ["{k = <T>}.k", '{k: <T>}["k"]', "[{k = <T>}][0].k", "(<bool> and <T> or <T>)"]

# Each should be refused, before or during evaluation.
FAULTS = [
    "undeclared",
    "(<str> < <str>)",
    "(<int> + <str>)",
    "(<int> // (<n> * 0))",
    "<[int]>[99]",
    "<str>.nothing()",
    "len(<int>)",
    "int(<key>)",
    "(<[int]> - <[int]>)",
    "({a: 1} | {a: 2, a: 3})",
    "(<str> as int)",
]
