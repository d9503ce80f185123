//! What an editor asks: types, definitions, references, and the names that can stand at a place.

use gabion_lang::program::{Analysis, Detail, Mention, Place};
use gabion_lang::types::Type;

use crate::analysis::{FACTORY, LIBRARY, analysis, edited};

/// The offset of the `|` in `marked`, whose other text is in `text`.
fn offset(text: &str, marked: &str) -> u32 {
    (text.find(&marked.replace('|', "")).expect(marked) + marked.find('|').unwrap()) as u32
}

fn show(Place { file, span }: &Place) -> String {
    format!("{}:{} {}", file.name(), file.line_column(span.start).0, file.slice(*span))
}

fn mention<'a>(analysis: &'a Analysis, marked: &str) -> &'a Mention {
    analysis.mention_at("factory.ub", offset(FACTORY, marked)).expect(marked)
}

#[test]
fn a_place_has_a_type_a_definition_and_a_description() {
    let analysis = analysis(FACTORY, LIBRARY, Detail::Mentions);
    for (marked, expected) in [
        ("input.zo|ne", "string; factory.ub:4 zone; Where it runs"),
        ("local.po|rts", "list(integer); factory.ub:12 ports; "),
        ("local.limits.l|ow", "integer; ; "),
        (": po|rt +", "integer; factory.ub:18 port; "),
        ("port |+ local", "integer; ; "),
        ("@each.value.g|ib", "integer; ; "),
        ("resource.web.i|d", "string; ; "),
        ("na|me: local", "string; ; "),
        ("p.s|um", "integer; ; "),
        ("l|ib.site", "unknown; factory.ub:2 lib; "),
        ("lib.si|te", "unknown; lib/site.ub:1 site; A site"),
        ("ho|st:", "string; lib/site.ub:6 host; "),
        ("['a'].u|rl", "string; lib/site.ub:17 url; Its address"),
    ] {
        let Mention { ty, definition, description, .. } = mention(&analysis, marked);
        let definition = definition.as_ref().map(show).unwrap_or_default();
        assert_eq!(format!("{ty}; {definition}; {description}"), expected, "{marked}");
    }
}

#[test]
fn references_cross_files() {
    let analysis = analysis(FACTORY, LIBRARY, Detail::Mentions);
    let references = |marked| {
        let definition = mention(&analysis, marked).definition.as_ref().unwrap();
        let mut places: Vec<_> =
            analysis.references(definition).map(|it| show(&it.place)).collect();
        places.sort();
        places
    };
    assert_eq!(
        references("w|eb: p"),
        ["factory.ub:16 web", "factory.ub:22 web", "factory.ub:23 web"]
    );
    assert_eq!(
        references("ho|st:"),
        ["factory.ub:23 host", "lib/site.ub:14 host", "lib/site.ub:6 host"]
    );
}

#[test]
fn a_load_keeps_no_mentions() {
    let analysis = analysis(FACTORY, LIBRARY, Detail::Faults);
    assert!((0..FACTORY.len() as u32).all(|at| analysis.mention_at("factory.ub", at).is_none()));
    analysis.into_program().unwrap();
}

/// The sample with `old` replaced, and the place of the `|` in the new text.
fn typing(old: &str, new: &str) -> (Analysis, u32) {
    let [factory, library] = edited(&[(old, &new.replace('|', ""))]);
    let analysis = analysis(&factory, &library, Detail::Mentions);
    assert!(!analysis.diagnostics.is_empty());
    (analysis, offset(&factory, new))
}

#[test]
fn the_fields_before_a_dangling_dot_are_known() {
    for (old, new, expected) in [
        ("resource.web.id", "resource.web|.", "data id name ports wait"),
        ("resource.site['a'].url }", "resource.site['a']|.", "url"),
        ("@each.value.gib", "[for size in input.sizes : size|.]", "gib"),
        ("{{ input.zone }}", "{{ local.limits|. }}", "high low"),
    ] {
        let (analysis, at) = typing(old, new);
        let ty = &analysis.mention_at("factory.ub", at).expect(new).ty;
        let Type::Object { fields, .. } = ty else { panic!("{new}: {ty}") };
        assert_eq!(fields.iter().map(|it| &*it.name).collect::<Vec<_>>().join(" "), expected);
    }
}

#[test]
fn names_kinds_and_arguments_are_known_in_text_that_does_not_parse() {
    let (analysis, at) = typing("    site: lib", "    new: p.|\n    site: lib");
    let module = analysis.module_at("factory.ub", at).unwrap();
    let kinds: Vec<_> = module.provider("p").unwrap().kind_names().map(|(_, it)| it).collect();
    assert_eq!(kinds, ["server"]);
    assert_eq!(
        module.composites["lib"].exports.keys().map(|(_, it)| &**it).collect::<Vec<_>>(),
        ["site"]
    );
    let targets: Vec<_> = module.body.targets().map(|it| it.to_string()).collect();
    assert_eq!(
        targets.join(" "),
        "input.zone input.sizes local.prefix local.ports local.limits resource.web resource.site"
    );

    let (analysis, at) = typing("gib: @each.value.gib", "la|\n");
    let module = analysis.module_at("factory.ub", at).unwrap();
    let node = module.body.nodes.iter().position(|it| it.extent.range().contains(&(at as usize)));
    let inputs = module.implementations[node.unwrap()].as_ref().unwrap().inputs();
    assert_eq!(inputs.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["host", "gib", "label"]);
}

#[test]
fn every_start_of_a_file_can_be_asked_about() {
    let factory = FACTORY.replace("Where it runs", "Où 日本");
    let starts =
        |text: &str| text.char_indices().map(|(end, _)| text[..end].to_owned()).collect::<Vec<_>>();
    let cut_factories = starts(&factory).into_iter().map(|it| [it, LIBRARY.to_owned()]);
    for [factory, library] in
        cut_factories.chain(starts(LIBRARY).into_iter().map(|it| [FACTORY.to_owned(), it]))
    {
        let analysis = analysis(&factory, &library, Detail::Mentions);
        assert_eq!(
            analysis.diagnostics.is_empty(),
            factory.trim().ends_with("\n}") && library.trim().ends_with("\n}")
        );
        let end = factory.trim_end().len() as u32;
        assert_eq!(
            analysis.module_at("factory.ub", end).is_some(),
            factory.starts_with("factory:"),
            "{factory}"
        );
        for mention in (0..end).step_by(7).filter_map(|at| analysis.mention_at("factory.ub", at)) {
            for Place { file, span } in mention.definition.iter().chain([&mention.place]) {
                assert!(file.text().get(span.range()).is_some(), "{factory}");
            }
        }
    }
}
