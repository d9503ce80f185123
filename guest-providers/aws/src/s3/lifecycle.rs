//! A bucket's lifecycle rules. S3 replaces them all at once, and they can hold more than a [`Rule`]
//! can, so a write is made of the live rules, with only what a [`Rule`] holds exchanged.

use gabion_sdk::{Error, Result, Shape};

use super::on_bucket;
use super::settings::settle;
use crate::client::{Absent, Reply};
use crate::config::Config;
use crate::rest;
use crate::validate::{self, require};
use crate::xml::{Element, leaf, node};

/// It says whether small objects take part in transitions, and has its default unless it is sent again.
const MINIMUM_SIZE: &str = "x-amz-transition-default-minimum-object-size";
/// Each action that a [`Rule`] has, with the element that holds its days.
const ACTIONS: [(&str, &str); 3] = [
    ("Expiration", "Days"),
    ("NoncurrentVersionExpiration", "NoncurrentDays"),
    ("AbortIncompleteMultipartUpload", "DaysAfterInitiation"),
];
const HEAD: [&str; 4] = ["ID", "Status", "Prefix", "Filter"];

#[derive(Shape, Clone, Default, PartialEq)]
pub(super) struct Lifecycle {
    rules: Vec<Rule>,
}

#[derive(Shape, Clone, PartialEq)]
struct Rule {
    id: String,
    #[gabion(default = true)]
    enabled: bool,
    /// Limits the rule to the keys that start with it.
    #[gabion(default)]
    prefix: String,
    /// The age at which an object is deleted.
    #[gabion(minimum = 1)]
    expiration_days: Option<u32>,
    /// How long a version is kept once it is overwritten.
    #[gabion(minimum = 1)]
    noncurrent_version_expiration_days: Option<u32>,
    /// How long an unfinished upload is kept.
    #[gabion(minimum = 1)]
    abort_incomplete_multipart_upload_days: Option<u32>,
}

/// The rules as S3 has them.
#[derive(Default)]
pub(super) struct Live {
    answer: Element,
    minimum_size: Option<String>,
}

impl Lifecycle {
    pub fn validate(&self) -> Result<()> {
        require(self.rules.len() <= 1000, "lifecycle.rules", "may have 1000 rules at most")?;
        validate::distinct("lifecycle.rules", self.ids(), "rules with one id")?;
        self.rules.iter().enumerate().try_for_each(|(index, rule)| {
            let field = format!("lifecycle.rules[{index}]");
            validate::length(format!("{field}.id"), &rule.id, 1..=255)?;
            require(rule.days() != [None; 3], field, "needs a number of days for something")
        })
    }

    /// `None` if it has no rules.
    pub fn normal(mut self) -> Option<Self> {
        self.rules.sort_by(|one, other| one.id.cmp(&other.id));
        (!self.rules.is_empty()).then_some(self)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.id.as_str())
    }

    /// Writes these rules, and takes away what a [`Rule`] holds of the `former` ones. Others stay.
    pub fn apply(&self, config: &Config, bucket: &str, former: &[&str]) -> Result<()> {
        let holds = |live: &Live| {
            let mut now = live.seen_with(Some(self)).unwrap_or_default();
            now.rules.retain(|rule| self.rule(&rule.id).is_some() || former.contains(&&*rule.id));
            let is_left = |rule: &&Element| {
                let rule = Rule::of(rule);
                self.rule(&rule.id).is_none()
                    && former.contains(&&*rule.id)
                    && rule.days() != [None; 3]
            };
            now.normal() == self.clone().normal() && !live.rules().iter().any(is_left)
        };
        let write = |before: &Live| {
            let content = self.merged_into(before, former)?;
            let call = match content.is_empty() {
                true => on_bucket(config, "DeleteBucketLifecycle", "DELETE", bucket),
                false => on_bucket(config, "PutBucketLifecycleConfiguration", "PUT", bucket)
                    .header(MINIMUM_SIZE, before.minimum_size.as_deref())
                    .xml_body("LifecycleConfiguration", &content),
            };
            Ok(call.query("lifecycle", ""))
        };
        settle(&format!("the lifecycle of {bucket}"), || Live::of(config, bucket), holds, write)
    }

    /// The XML of all rules after the write.
    pub fn merged_into(&self, live: &Live, former: &[&str]) -> Result<String> {
        let (mut content, old) = (String::new(), live.rules());
        for element in &old {
            let rule = Rule::of(element);
            content += &match self.rule(&rule.id) {
                Some(new) => new.over(element)?,
                None if former.contains(&&*rule.id) => rule.without_days().over(element)?,
                None => rule.over(element)?,
            };
        }
        let is_new = |rule: &&Rule| old.iter().all(|it| it.text("ID").as_ref() != Some(&rule.id));
        for rule in self.rules.iter().filter(is_new) {
            content += &rule.over(&Element::default())?;
        }
        Ok(content)
    }

    fn rule(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id == id)
    }
}

impl Live {
    pub fn of(config: &Config, bucket: &str) -> Reply<Self> {
        let get = on_bucket(config, "GetBucketLifecycleConfiguration", "GET", bucket);
        let answer =
            get.query("lifecycle", "").send().absent_on(&["NoSuchLifecycleConfiguration"])?;
        let Some(answer) = answer else { return Ok(Self::default()) };
        let minimum_size = rest::header(&answer, MINIMUM_SIZE);
        Ok(Self { answer: Element::parse(&answer.body)?, minimum_size })
    }

    /// As an input. A richer rule that is not `declared` is somebody else's, and is left out.
    pub fn seen_with(&self, declared: Option<&Lifecycle>) -> Option<Lifecycle> {
        let is_declared = |rule: &Rule| declared.is_some_and(|it| it.rule(&rule.id).is_some());
        let rules = self.rules().into_iter().filter_map(|element| {
            Some(Rule::of(element)).filter(|rule| is_declared(rule) || !is_richer(element))
        });
        Lifecycle { rules: rules.collect() }.normal()
    }

    fn rules(&self) -> Vec<&Element> {
        self.answer.all("Rule")
    }
}

impl Rule {
    fn of(rule: &Element) -> Self {
        let [current, old, unfinished] =
            ACTIONS.map(|(action, unit)| rule.value(&format!("{action}/{unit}")));
        Self {
            id: rule.text("ID").unwrap_or_default(),
            enabled: rule.text("Status").as_deref() == Some("Enabled"),
            prefix: rule.descendant("Prefix").map(|it| it.content.clone()).unwrap_or_default(),
            expiration_days: current,
            noncurrent_version_expiration_days: old,
            abort_incomplete_multipart_upload_days: unfinished,
        }
    }

    /// In the order of [`ACTIONS`].
    fn days(&self) -> [Option<u32>; 3] {
        [
            self.expiration_days,
            self.noncurrent_version_expiration_days,
            self.abort_incomplete_multipart_upload_days,
        ]
    }

    fn without_days(self) -> Self {
        Self {
            expiration_days: None,
            noncurrent_version_expiration_days: None,
            abort_incomplete_multipart_upload_days: None,
            ..self
        }
    }

    /// This rule's XML, with all that `live` has beyond it. It is empty if no action is left.
    fn over(&self, live: &Element) -> Result<String> {
        let mut actions = String::new();
        for ((action, unit), days) in ACTIONS.into_iter().zip(self.days()) {
            let more = live.get(action).map(|it| others(it, &[unit])).unwrap_or_default();
            actions += &match days {
                Some(_) if action == "Expiration" && !more.is_empty() => {
                    let conflict = format!(
                        "the live rule {:?} has an expiration of another form, which \
                         expiration-days would replace; give this rule another id",
                        self.id
                    );
                    return Err(Error::invalid("lifecycle", conflict));
                }
                Some(days) => node(action, leaf(unit, days) + &xml(&more)),
                // What only qualified the days goes with them.
                None if more.is_empty() || live.get(&format!("{action}/{unit}")).is_some() => {
                    continue;
                }
                None => node(action, xml(&more)),
            };
        }
        actions += &xml(&other_actions(live));
        if actions.is_empty() {
            return Ok(actions);
        }
        let (prefix, conditions) = (leaf("Prefix", &self.prefix), conditions(live));
        let filter = match (conditions.len(), self.prefix.is_empty()) {
            (0, _) => prefix,
            (1, true) => xml(&conditions),
            (_, true) => node("And", xml(&conditions)),
            (_, false) => node("And", prefix + &xml(&conditions)),
        };
        let status = leaf("Status", if self.enabled { "Enabled" } else { "Disabled" });
        Ok(node("Rule", leaf("ID", &self.id) + &node("Filter", filter) + &status + &actions))
    }
}

/// Whether the rule has anything that a [`Rule`] cannot hold.
fn is_richer(rule: &Element) -> bool {
    let has_more =
        |(action, unit)| rule.get(action).is_some_and(|it| !others(it, &[unit]).is_empty());
    !conditions(rule).is_empty()
        || !other_actions(rule).is_empty()
        || ACTIONS.into_iter().any(has_more)
}

/// What limits the rule besides its prefix, such as tags and sizes.
fn conditions(rule: &Element) -> Vec<&Element> {
    let filter = rule.get("Filter/And").or(rule.get("Filter"));
    filter.map(|filter| others(filter, &["Prefix"])).unwrap_or_default()
}

/// Such as transitions.
fn other_actions(rule: &Element) -> Vec<&Element> {
    others(rule, &[&HEAD[..], &ACTIONS.map(|(action, _)| action)].concat())
}

/// The children that are not called one of `names`. A flag that is off is the same as none.
fn others<'a>(parent: &'a Element, names: &[&str]) -> Vec<&'a Element> {
    let is_other = |child: &&Element| !names.contains(&&*child.name) && child.content != "false";
    parent.children.iter().filter(is_other).collect()
}

fn xml(elements: &[&Element]) -> String {
    elements.iter().map(|element| element.to_xml()).collect()
}
