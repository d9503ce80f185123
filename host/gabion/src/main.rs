fn main() -> std::process::ExitCode {
    gabion_cli::main()
}
