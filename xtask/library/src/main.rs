//! Takes the stack `bench.ub` of the working directory through its life, and prints each call with its seconds.

use std::error::Error;
use std::time::Instant;

use gabion::{Environment, PlanOptions, Stack};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut start = Instant::now();
    let mut lap = |call: &str| {
        println!("{call}\t{}", start.elapsed().as_secs_f64());
        start = Instant::now();
    };

    let stack = Stack::open(".", "bench.ub", Environment::from_process())?;
    lap("Stack::open");
    let plan = stack.plan(Default::default()).await?;
    lap("Stack::plan");
    let length = plan.steps().len() + plan.graph()?.len();
    lap("Plan::steps and graph");
    let texts = [plan.to_string(), plan.to_json(), plan.to_markdown()];
    lap("Plan as text, JSON and markdown");
    assert!(length > 0 && texts.iter().all(|it| !it.is_empty()));
    plan.save("saved").await?;
    lap("Plan::save");
    let plan = stack.open_plan("saved").await?;
    lap("Stack::open_plan");
    plan.apply(Default::default(), drop).await?;
    lap("Plan::apply");
    assert!(!stack.plan(Default::default()).await?.has_changes());
    lap("Stack::plan, with no change");
    stack.refresh(Default::default()).await?;
    lap("Stack::refresh");
    let outputs = stack.outputs().await?;
    lap("Stack::outputs");
    let first = stack.console(Default::default()).await?.evaluate("resource.site-0.id")?;
    lap("Stack::console and evaluate");
    assert_eq!(first.value(), outputs["first"].value());
    let mut options = PlanOptions::default();
    options.destroy = true;
    stack.plan(options).await?.apply(Default::default(), drop).await?;
    lap("A destroy's plan and apply");
    Ok(())
}
