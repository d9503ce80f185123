//! The pages of the manual, as Markdown reads them.

use std::fs;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::harness::repository;

#[derive(Default)]
pub struct Page {
    /// From the repository's root.
    pub path: String,
    pub headings: Vec<String>,
    pub blocks: Vec<Block>,
    /// Where its links and images lead.
    pub links: Vec<String>,
}

pub struct Block {
    /// The nearest heading above it.
    pub heading: String,
    pub language: String,
    pub text: String,
}

/// What stands between a heading and the next one of any level.
pub struct Section {
    pub page: &'static str,
    pub heading: &'static str,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let files = fs::read_dir(repository().join("docs")).unwrap();
        let paths = files.map(|file| format!("docs/{}", file.unwrap().file_name().display()));
        let pages = paths.filter(|path| path.ends_with(".md")).chain(["README.md".to_owned()]);
        pages.map(|path| Self::read(&path)).collect()
    }

    pub fn read(path: &str) -> Self {
        let source = fs::read_to_string(repository().join(path)).unwrap();
        let mut page = Self { path: path.to_owned(), ..Self::default() };
        let (mut text, mut language) = (String::new(), String::new());
        for event in Parser::new_ext(&source, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(name) => name.to_string(),
                        CodeBlockKind::Indented => String::new(),
                    };
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Text(part) | Event::Code(part) => text += &part,
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block {
                    heading: page.headings.last().cloned().unwrap_or_default(),
                    language: language.clone(),
                    text: text.clone(),
                }),
                _ => {}
            }
        }
        page
    }
}

impl Section {
    pub fn blocks(&self) -> Vec<Block> {
        let mut blocks = Page::read(self.page).blocks;
        blocks.retain(|block| block.heading == self.heading);
        assert!(!blocks.is_empty(), "{} has no block under {:?}", self.page, self.heading);
        blocks
    }

    /// All its blocks in one language, joined.
    pub fn text(&self, language: &str) -> String {
        let blocks = self.blocks().into_iter().filter(|block| block.language == language);
        let text: String = blocks.map(|block| block.text).collect();
        assert!(!text.is_empty(), "{} has no `{language}` under {:?}", self.page, self.heading);
        text
    }
}
