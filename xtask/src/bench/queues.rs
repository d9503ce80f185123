//! Compares `gabion:aws` with OpenTofu's AWS provider: plan queues on moto, apply, and plan again.

use anyhow::{Result, ensure};

use super::figure::{MEMORY, WALL};
use super::moto::Moto;
use super::process::REGION;
use super::project::{Cycle, Project};
use super::summary::{Comparison, Goal};
use super::tofu::{self, Tofu};
use super::{Suite, cycles, measure, table};

const QUEUES: usize = 200;

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    let (tofu, moto) = (Tofu::fetch(tofu::AWS)?, Moto::start()?);
    let url = moto.url();
    let grants = format!("'gabion:aws': {{ aws: {{ services: ['sqs'], endpoint: '{url}' }} }}");
    let ours = |count| cycle(&suite.gabion.stack(&factory(count), &grants)?, &moto, count);
    let theirs = || cycle(&tofu.project(&configuration(&url))?, &moto, QUEUES);
    // This fills the compile cache, and has moto load its SQS. `tofu init` reads the provider.
    ours(1)?;

    let (work, peer) = (format!("{QUEUES} SQS queues"), format!("OpenTofu {}", tofu::VERSION));
    table::title(&work);
    println!(
        "The AWS provider is {}; its apply waits for the attributes of each queue to spread. \
         Memory is that of the whole tree of processes, without moto.\n",
        tofu::AWS.version
    );
    cycles::head();
    let ours = cycles::row("Gabion", &measure::repeat(suite.runs, || ours(QUEUES))?);
    let theirs = cycles::row(&peer, &measure::repeat(suite.long_runs, theirs)?);
    for (figure, goal) in [(WALL, Goal::Over(1.0)), (MEMORY, Goal::AtLeast(5.0))] {
        let comparison = Comparison::of(&work, figure, &ours, (&peer, &theirs), Some(goal));
        suite.summary.comparisons.push(comparison);
    }
    Ok(())
}

fn cycle(project: &Project<'_>, moto: &Moto, count: usize) -> Result<Cycle> {
    moto.reset()?;
    ensure!(moto.queues()?.is_empty(), "moto kept the queues of an earlier run");
    let cycle = project.cycle(measure::family_usage)?;

    let queues = moto.queues()?;
    ensure!(queues.len() == count, "moto has {} queues, not {count}", queues.len());
    for number in 0..count {
        let (name, delay) = (format!(":queue-{number}"), number.to_string());
        let is_right = |queue: &serde_json::Value| {
            queue["QueueArn"].as_str().is_some_and(|arn| arn.ends_with(&name))
                && queue["DelaySeconds"] == delay
        };
        ensure!(queues.iter().any(is_right), "moto has no queue-{number} with a delay of {delay}");
    }
    Ok(cycle)
}

fn factory(count: usize) -> String {
    format!(
        "factory: {{
           imports: {{ aws: 'gabion:aws' }}
           library-configs: {{ aws: {{ region: '{REGION}' }} }}
           resources: {{
             queue: aws.sqs-queue {{
               @for-each: {{ for n in @core.range({count}): $'{{{{ n }}}}' => n }}
               name: $'queue-{{{{ @each.key }}}}', delay-seconds: @each.value
             }}
           }}
         }}"
    )
}

/// With `count`, its fast form. Every request goes to `url`.
fn configuration(url: &str) -> String {
    format!(
        r#"provider "aws" {{
             region                      = "{REGION}"
             skip_credentials_validation = true
             skip_metadata_api_check     = true
             skip_requesting_account_id  = true
             endpoints {{
               iam = "{url}"
               sqs = "{url}"
               sts = "{url}"
             }}
           }}
           resource "aws_sqs_queue" "queue" {{
             count         = {QUEUES}
             name          = "queue-${{count.index}}"
             delay_seconds = count.index
           }}"#
    )
}
