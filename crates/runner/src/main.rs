//! The `gpsmooth` command.

fn main() -> std::process::ExitCode {
    runner::main(runner::Registry::builtin().with_kernel::<kernel_gibbs::Gibbs>())
}
