from typer.testing import CliRunner

from keenfit.cli import app


def test_the_shell_completes_commands_options_and_models():
    def completions(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        variables = words | {"_KEENFIT_COMPLETE": "complete_bash"}
        return CliRunner().invoke(app, prog_name="keenfit", env=variables).output.split()

    assert completions("keenfit pre") == ["predict"]
    assert completions("keenfit fit sales.csv --tar") == ["--target"]
    assert completions("keenfit fit sales.csv --model l") == ["linear", "lasso", "logistic"]
