fn main() -> std::process::ExitCode {
    ubp::cli::main()
}
