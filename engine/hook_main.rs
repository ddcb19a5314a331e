fn main() -> std::process::ExitCode {
    ubp::registered::small_main()
}
