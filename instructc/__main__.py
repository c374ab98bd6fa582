from instructc.compiler.cli import main

main(prog_name="instructc")
