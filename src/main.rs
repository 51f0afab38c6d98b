use std::process::ExitCode;

use fatscope::driver;

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    if arguments.next().as_deref() == Some(driver::CHILD_ARGUMENT) {
        return driver::serve(&arguments.next().unwrap_or_default());
    }
    ExitCode::SUCCESS
}
