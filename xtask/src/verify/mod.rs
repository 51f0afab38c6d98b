//! Checks fatscope's answers on real packages against `packages.toml`.

mod checks;

use anyhow::{Result, ensure};

use crate::{
    executable::{self, Fatscope},
    packages::{self, Check, Package},
};

const ENVIRONMENT: &str = "environment";

#[derive(clap::Args)]
pub struct Args {
    /// Only the packages whose name contains this
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    #[command(flatten)]
    fatscope: executable::Choice,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    failed: usize,
}

impl Tally {
    /// A check gives what it saw, or what was wrong with it.
    fn record(&mut self, package: &str, check: &str, result: Result<String>) {
        let (count, word, text) = match result {
            Ok(seen) => (&mut self.passed, "ok", seen),
            Err(error) => (&mut self.failed, "FAILED", format!("{error:#}")),
        };
        *count += 1;
        println!("{word:6} {package:16} {check:13} {text}");
    }

    fn verify(&mut self, fatscope: &Fatscope, package: &Package) {
        let name = &package.name;
        self.record(name, "contents", checks::contents(fatscope, package));
        for (gpu, expected) in &package.verdicts {
            self.record(name, gpu, checks::verdict(fatscope, package, gpu, expected));
        }
        for check in &package.checks {
            match check {
                Check::NarrowFatbin => self.record(
                    name,
                    "narrow fatbin",
                    checks::narrow_fatbin(fatscope, package),
                ),
                Check::Llvm => {
                    self.record(name, "LLVM", checks::agrees_with_llvm(fatscope, package))
                }
            }
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let fatscope = args.fatscope.build()?;
    let mut tally = Tally::default();
    for package in packages::all()?
        .iter()
        .filter(|package| package.name.contains(&args.filter))
    {
        tally.verify(&fatscope, package);
    }
    if ENVIRONMENT.contains(&args.filter) {
        tally.record(ENVIRONMENT, "H100", checks::healthy_environment(&fatscope));
    }
    println!("{} passed, {} failed", tally.passed, tally.failed);
    ensure!(tally.failed == 0, "some answers were not the expected ones");
    ensure!(
        tally.passed > 0,
        "no package's name contains {:?}",
        args.filter
    );
    Ok(())
}
