//! The keys that the language itself defines, with a line on each. A test compares them with those
//! that `gabion check` accepts.

use gabion_contract::grants::AWS_SERVICES;
use gabion_lang::Category;

use self::Form::{Boolean, Expression, Keys, List, Named, Other, Selection, Strings, Text, Words};

/// What a place takes.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    Keys(&'static [Word]),
    /// An object whose keys the user chooses.
    Named(&'static Form),
    List(&'static Form),
    /// One of these words, and its block.
    Selection(&'static [Word]),
    Words(&'static [Word]),
    Strings(&'static [&'static str]),
    Text,
    Boolean,
    Other,
    Expression(Reach),
    Type,
    /// The top of a file whose name is not reserved.
    Library,
    Node(Category),
    /// The name of an argument of the node at hand, in quotes.
    ArgumentName,
    ImportPath,
    /// That of any file or directory.
    Path,
    Configs,
    StackInputs,
    Grants,
}

/// What an expression may read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Everything,
    Inputs,
    Functions,
    Nodes,
    Stack,
}

pub(crate) struct Word {
    pub name: &'static str,
    pub form: Form,
    /// Markdown.
    pub about: &'static str,
}

const fn word(name: &'static str, form: Form, about: &'static str) -> Word {
    Word { name, form, about }
}

const ANY: Form = Expression(Reach::Everything);
const NODE: Form = Expression(Reach::Nodes);
const TEXTS: Form = List(&Text);

pub(crate) const FACTORY_FILE: Form =
    Keys(&[word("factory", Keys(BODY), "What this project declares.")]);

pub(crate) const STACK_FILE: &[Word] = &[word(
    "stack",
    Keys(STACK),
    "One deployment of the factory: its inputs, grants, state and key.",
)];

pub(crate) const PROJECT_FILE: Form =
    Keys(&[word("project", Keys(PROJECT), "Bounds where imports and assets may lie.")]);

const PROJECT: &[Word] = &[
    word("unobin-version", Text, "The version of unobin that the project was written for."),
    word("requires", Named(&Other), "The libraries that the project depends on."),
    word("replace", Named(&Text), "Local directories that stand in for dependencies."),
];

pub(crate) const EXPORT: Form = Selection(&[
    word("resource", Keys(BODY), "A composite that holds at least one resource."),
    word("data-source", Keys(BODY), "A composite that only reads, and has outputs."),
    word("action", Keys(BODY), "A composite that holds actions, and no resource."),
]);

const BODY: &[Word] = &[
    word("description", Text, "What it is for."),
    word(
        "imports",
        Named(&Form::ImportPath),
        "Providers and composite libraries, each under an alias.",
    ),
    word("library-configs", Form::Configs, "The configuration of each provider, by its alias."),
    word(
        "inputs",
        Named(&DECLARATION),
        "The values that a stack or a caller gives. Each is read as `input.name`.",
    ),
    word("constraints", List(&Keys(CONSTRAINT)), "Rules that the inputs must meet together."),
    word("assets", Named(&Form::Path), "Files and directories that are captured with the source."),
    word("locals", Named(&ANY), "Named values. Each is read as `local.name`."),
    word(
        "resources",
        Named(&Form::Node(Category::Resource)),
        "Objects to create, update and delete: `name: alias.kind { … }`.",
    ),
    word(
        "data-sources",
        Named(&Form::Node(Category::DataSource)),
        "Things to read: `name: alias.kind { … }`.",
    ),
    word(
        "actions",
        Named(&Form::Node(Category::Action)),
        "Things to run at apply: `name: alias.kind { … }`.",
    ),
    word("outputs", Named(&Keys(OUTPUT)), "The values that it gives back."),
    word(
        "state-moves",
        List(&Keys(MOVE)),
        "Nodes that were renamed, so that their objects are kept.",
    ),
];

pub(crate) const DECLARATION: Form = Keys(&[
    word("type", Form::Type, "Its type. This key is required."),
    word("description", Text, "Shown by `gabion schema show`, and in editors."),
    word(
        "default",
        Expression(Reach::Functions),
        "Taken when it is absent, but not when it is null.",
    ),
    word("@sensitive", Boolean, "Hides the value, and all that is computed from it."),
    word("enum", List(&Other), "The literals that are allowed."),
    word("minimum", Other, "The least number that is allowed."),
    word("maximum", Other, "The greatest number that is allowed."),
    word("min-length", Other, "The fewest code points of a string."),
    word("max-length", Other, "The most code points of a string."),
    word("min-items", Other, "The fewest items of a list."),
    word("max-items", Other, "The most items of a list."),
    word("pattern", Text, "An RE2 expression that must be found in a string."),
    word(
        "format",
        Words(&[word("date-time", Other, "An RFC 3339 time.")]),
        "The form of a string.",
    ),
]);

/// Each with what follows it.
pub(crate) const TYPES: [(&str, &str, &str); 12] = [
    ("string", "", "Text."),
    ("integer", "", "A whole number of 64 bits."),
    ("number", "", "An integer or a float."),
    ("boolean", "", "`true` or `false`."),
    ("list", "(${1})", "A list of one type."),
    ("map", "(${1})", "A map from strings to one type."),
    ("optional", "(${1})", "A type, or null."),
    ("object", "({ ${1} })", "Exactly these fields."),
    ("open", "(object({ ${1} }))", "An object that may have other fields, which cannot be read."),
    ("tuple", "(${1})", "A list with a type for each position."),
    ("opaque", "", "Anything. It can be passed on, or given a type with `@core.cast`."),
    ("library-config", "('${1}')", "The configuration of a provider."),
];

const CONSTRAINT: &[Word] = &[
    word("kind", Words(RULES), "Which rule it is."),
    word(
        "fields",
        List(&Expression(Reach::Inputs)),
        "The inputs that it is about. A predicate has none.",
    ),
    word("when", Expression(Reach::Inputs), "When a predicate applies."),
    word("require", Expression(Reach::Inputs), "What a predicate then demands."),
    word("message", Text, "The error of a predicate that is broken."),
    word(
        "@for-each",
        Expression(Reach::Inputs),
        "Applies a predicate to each member of a list or a map.",
    ),
];

const RULES: &[Word] = &[
    word("exactly-one-of", Other, "Exactly one of the fields is set."),
    word("at-least-one-of", Other, "One or more of the fields are set."),
    word("at-most-one-of", Other, "No more than one of the fields is set."),
    word("required-together", Other, "All of the fields are set, or none."),
    word("required-with", Other, "If the first field is set, so are the others."),
    word("forbidden-with", Other, "If the first field is set, no other is."),
    word("predicate", Other, "If `when` is true, so is `require`."),
];

const OUTPUT: &[Word] = &[
    word("value", ANY, "What it gives. This key is required."),
    word("description", Text, "Shown by `gabion schema show`, and in editors."),
    word("@sensitive", Boolean, "Hides the value."),
];

const MOVE: &[Word] = &[
    word("from", NODE, "The address that state has."),
    word("to", NODE, "The address that it has from now on."),
];

/// The meta keys that a composite's call does not take.
pub(crate) const KEYS_OF_OBJECTS: [&str; 3] = ["@ignore-changes", "@import", "@adopt"];

/// The language says which of them a category takes.
pub(crate) const META_KEYS: &[Word] = &[
    word(
        "@for-each",
        ANY,
        "A map or a list of strings. There is one instance for each key, with `@each.key` and `@each.value`.",
    ),
    word("@when", ANY, "The node exists only if this is true, and otherwise reads as null."),
    word("@depends-on", List(&NODE), "Nodes to wait for, besides those that are read."),
    word("@lock", Text, "Nodes that share this string never run at once."),
    word("@timeout", Text, "The deadline of a step, such as `'1h30m'`."),
    word("@protect", ANY, "If true, a plan that would delete the object is refused."),
    word("@retain", ANY, "If true, the object is let go in place of being deleted."),
    word(
        "@replace-order",
        Strings(&["create-first", "delete-first"]),
        "Whether a replacement makes the new object first.",
    ),
    word("@ignore-changes", List(&Form::ArgumentName), "Inputs that are used only at create."),
    word("@import", ANY, "The id of an object that exists, which the node takes over."),
    word("@adopt", ANY, "If true, the node takes over the object that its inputs name."),
    word(
        "@trigger",
        ANY,
        "The action runs again when this changes, and every time if it is `'always'`.",
    ),
];

const STACK: &[Word] = &[
    word("factory", Keys(STACK_FACTORY), "The factory's inputs, name and pin."),
    word("grants", Form::Grants, "What each provider may touch, by its import path."),
    word("state", Selection(STORES), "Where state is kept."),
    word("encryption", Selection(ENCRYPTERS), "The key of state and of saved plans."),
    word("locals", Named(&Expression(Reach::Stack)), "Values for the rest of this file."),
    word("upstream", Named(&Keys(LINK)), "Other stacks, whose outputs the inputs may read."),
    word("estate", Text, "The owner that markers name."),
    word("parallelism", Other, "The most provider calls at once; 10 by default."),
];

const STACK_FACTORY: &[Word] = &[
    word("inputs", Form::StackInputs, "The values of the factory's inputs."),
    word(
        "name",
        Text,
        "Part of the state's location. It is needed when state is kept outside the project.",
    ),
    word("pin", Keys(PIN), "The factory that this stack may be used with. `gabion pin` writes it."),
];

const PIN: &[Word] = &[
    word("library-path", Text, "That of the compiled factory."),
    word("supported-versions", List(&Keys(PINNED)), "The versions that may be planned."),
];

const PINNED: &[Word] = &[
    word("version", Text, "The version that the factory was compiled with."),
    word("content-revision", Text, "The digest that `gabion version` prints."),
];

const LINK: &[Word] = &[
    word("stack", Form::Path, "The other stack file, from this project's root."),
    word("root", Form::Path, "The other stack's root, if its file's place does not tell."),
];

const STORES: &[Word] = &[
    word(
        "local",
        Keys(&[word("path", Text, "The directory, from the project's root.")]),
        "A directory on this machine.",
    ),
    word("s3", Keys(S3), "A bucket, which a team can share."),
];

const S3: &[Word] = &[
    word("bucket", Text, "Its name. This key is required."),
    word("prefix", Text, "Where in the bucket."),
    word("kms-key-id", Text, "A key for S3's own encryption, on top of the stack's."),
    word("use-path-style", Boolean, "Names the bucket in the path, and not in the host."),
    word("lease", Text, "How long the lock outlasts a holder that has died; `'30s'` by default."),
    AWS_SETTINGS,
];

const ENCRYPTERS: &[Word] = &[
    word(
        "key-file",
        Keys(&[word("path", Text, "By default it is in your configuration directory.")]),
        "A key in a file, which is made if it is missing.",
    ),
    word(
        "env-key",
        Keys(&[word("env-var", Text, "The variable's name.")]),
        "A key in an environment variable.",
    ),
    word(
        "kms",
        Keys(&[word("key-id", Text, "The key's id, alias or ARN."), AWS_SETTINGS]),
        "A key in AWS KMS.",
    ),
    word("noop", Keys(&[]), "No encryption."),
];

const AWS_SETTINGS: Word =
    word("aws", Keys(AWS), "How AWS is reached, if not as the environment says.");

const AWS: &[Word] = &[
    word("region", Text, "Such as `'eu-west-1'`."),
    word("profile", Text, "A profile of AWS's configuration files."),
    word("endpoint-url", Text, "Where every request goes."),
    word("endpoints", Keys(ENDPOINTS), "Where the requests of one service go."),
    word("max-attempts", Other, "How often a request is tried."),
    word("retry-mode", Strings(&["standard", "adaptive"]), "Either one backs off with jitter."),
    word("assume-role", Keys(ROLE), "A role to take."),
    word("assume-role-with-web-identity", Keys(WEB_ROLE), "A role to take with a token, as in CI."),
];

const ENDPOINTS: &[Word] =
    &[word("s3", Text, "A URL."), word("sts", Text, "A URL."), word("kms", Text, "A URL.")];

const ROLE_ARN: Word = word("role-arn", Text, "The role. This key is required.");
const ROLE_SESSION: Word = word("role-session-name", Text, "What AWS's logs call the caller.");

const ROLE: &[Word] = &[
    ROLE_ARN,
    ROLE_SESSION,
    word("external-id", Text, "What the role's trust policy asks for."),
    word("duration-seconds", Other, "How long the credentials last."),
];

const WEB_ROLE: &[Word] = &[
    ROLE_ARN,
    word("web-identity-token-file", Text, "The file that holds the token. This key is required."),
    ROLE_SESSION,
];

pub(crate) const GRANT: Form = Keys(&[
    word("read", TEXTS, "Directories that it may read and list."),
    word("write", TEXTS, "Directories in which it may also make, change and remove files."),
    word("exec", TEXTS, "Programs that it may run. A list fixes a program's first arguments."),
    word("exec-env", TEXTS, "Variables that it may set for a program."),
    word("net", TEXTS, "Origins that it may send HTTP requests to."),
    word("net-query", TEXTS, "Origins that it may also POST to during a plan."),
    word("env", TEXTS, "Variables of the host that it may see."),
    word("aws", Keys(AWS_GRANT), "Requests that the host signs and sends to AWS for it."),
    word("memory", Text, "Another memory cap, such as `'512MiB'`."),
]);

const AWS_GRANT: &[Word] = &[
    word("services", List(&Strings(&AWS_SERVICES)), "The services. This key is required."),
    word("regions", TEXTS, "The regions; by default all."),
    word("profiles", TEXTS, "The profiles that a factory may name."),
    word("roles", TEXTS, "The roles that a factory may assume."),
    word("endpoint", Text, "Every request goes to this URL."),
];
