use std::{env, process::ExitCode};

use fatscope::{cli, driver};

fn main() -> ExitCode {
    let mut arguments = env::args_os().skip(1);
    if arguments
        .next()
        .is_some_and(|first| first == driver::CHILD_ARGUMENT)
    {
        return driver::serve(&arguments.next().unwrap_or_default().to_string_lossy());
    }
    cli::run()
}
