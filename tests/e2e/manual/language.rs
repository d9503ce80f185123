//! Runs every example of `docs/language.md`. Each section of the page is a project of its own.

use std::fs;

use crate::harness::{World, repository};

#[derive(Default)]
struct Section {
    files: Vec<(String, String)>,
    body: String,
    /// Expressions with their values as printed.
    values: Vec<(String, String)>,
    /// Expressions with the families of their faults.
    errors: Vec<(String, String)>,
}

impl Section {
    fn read(text: &str) -> Self {
        let mut section = Self::default();
        for block in text.split("```").skip(1).step_by(2) {
            let block = block.strip_prefix("ub\n").expect("every example is marked `ub`");
            if let Some((name, text)) = block.strip_prefix("# ").and_then(|it| it.split_once('\n'))
            {
                section.files.push((name.into(), text.into()));
            } else if block.contains("# => ") || block.contains("# error: ") {
                section.read_expressions(block);
            } else {
                section.body += block;
            }
        }
        section
    }

    fn read_expressions(&mut self, block: &str) {
        let mut earlier_lines = String::new();
        for line in block.lines() {
            let (list, (end, expected)) =
                match (line.split_once("# => "), line.split_once("# error: ")) {
                    (Some(parts), _) => (&mut self.values, parts),
                    (_, Some(parts)) => (&mut self.errors, parts),
                    _ => {
                        earlier_lines += &format!("{line}\n");
                        continue;
                    }
                };
            list.push((std::mem::take(&mut earlier_lines) + end, expected.into()));
        }
        assert_eq!(earlier_lines, "", "an expression has no expectation");
    }

    fn factory(&self, cases: &[(String, String)]) -> String {
        let output = |(n, (expression, _)): (usize, &(String, String))| {
            format!("v{n}: {{ value: {expression}\n}}\n")
        };
        let outputs: String = cases.iter().enumerate().map(output).collect();
        format!("factory: {{\n{}outputs: {{\n{outputs}}}\n}}\n", self.body)
    }

    fn run(&self) {
        let world = World::with("", "write: ['out']");
        self.files.iter().for_each(|(name, text)| world.write(name, text));
        for case @ (_, family) in &self.errors {
            world.write("factory.ub", self.factory(std::slice::from_ref(case)));
            world.fails("up --yes --format json").says(&format!("\"code\":\"{family}."));
        }
        world.write("factory.ub", self.factory(&self.values));
        for (name, _) in self.files.iter().filter(|(name, _)| name.ends_with(".ub")) {
            world.ok(&format!("check {name}"));
        }
        let applied = world.ok("up --yes");
        for (n, (expression, value)) in self.values.iter().enumerate() {
            let expected = format!("v{n}: {value}");
            assert!(applied.stdout.lines().any(|line| line == expected), "{expression}\n{applied}");
        }
    }
}

#[test]
fn the_examples_of_the_reference_do_what_it_says() {
    let page = fs::read_to_string(repository().join("docs/language.md")).unwrap();
    let sections = page.split("\n## ").filter(|text| text.contains("```"));
    let sections: Vec<_> = sections.map(Section::read).collect();
    let cases: usize = sections.iter().map(|it| it.values.len() + it.errors.len()).sum();
    assert_eq!(cases, page.matches(" # => ").count() + page.matches(" # error: ").count());
    assert!(cases > 0);
    // Threads let one run report every section that is wrong.
    std::thread::scope(|scope| {
        for section in &sections {
            scope.spawn(|| section.run());
        }
    });
}
