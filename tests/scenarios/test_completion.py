"""Tab completes whoheld's command line in real shells, on a terminal."""

import contextlib
import os
import select
import shutil
import subprocess

import pytest

from support.needs import need
from support.processes import wait_until
from support.whoheld import ROOT

# What is typed before Tab, and the line after it.
CASES = {
    "whoheld fu": "whoheld functions",
    "whoheld wh": "whoheld whatif",
    "whoheld whatif trace --no": "whoheld whatif trace --no-gil",
    "whoheld --v": "whoheld --version",
    "whoheld help do": "whoheld help doctor",
    "whoheld run --fl": "whoheld run --flight-recorder",
    "whoheld snapshot --o": "whoheld snapshot --output",
    "whoheld report tr": "whoheld report trace/",
    "whoheld report --json my": r"whoheld report --json my\ след/",
    "whoheld diff trace base": "whoheld diff trace baseline.json",
    "whoheld run -o tr": "whoheld run -o trace/",
    "whoheld run --output=tr": "whoheld run --output=trace/",
    "whoheld run --html base": "whoheld run --html baseline.json",
    "whoheld run --timeout base": "whoheld run --timeout base",
    "whoheld export trace --format sp": "whoheld export trace --format speedscope",
    "whoheld export trace --format=perf": "whoheld export trace --format=perfetto",
    "whoheld functions --sort ncal": "whoheld functions --sort ncalls",
    "whoheld functions --state gil_held,lo": "whoheld functions --state gil_held,lock_wait",
    "whoheld doctor my-pyt": "whoheld doctor my-python",
    "whoheld run --calls my-pyt": "whoheld run --calls my-python",
    "whoheld run --time=a:b -- my-pyt": "whoheld run --time=a:b -- my-python",
    "whoheld run --time a:b my-python base": "whoheld run --time a:b my-python baseline.json",
    "whoheld run -o trace whoheld do": "whoheld run -o trace whoheld doctor",
    "whoheld run my-python --fl": "whoheld run my-python --fl",
}

# Each shell loads the script by its installed name. Ctrl-T adds the line to a file and clears it.
SHELLS = {
    "bash": {
        "command": ["bash", "--rcfile", ".bashrc", "-i"],
        "script": ".local/share/bash-completion/completions/whoheld",
        ".bashrc": r"""
            source /usr/share/bash-completion/bash_completion
            bind -x '"\C-t": printf "%s\n" "$READLINE_LINE" >>lines; READLINE_LINE='
            PS1=ready
        """,
    },
    "zsh": {
        "command": ["zsh", "--no-globalrcs", "-i"],
        "script": "functions/_whoheld",
        ".zshrc": """
            fpath=(~/functions $fpath)
            autoload compinit && compinit -u -D
            save() { print -r -- "$BUFFER" >>lines; BUFFER= }
            zle -N save && bindkey -e '^T' save
            PS1=ready
        """,
    },
    "fish": {
        "command": ["fish", "--private", "-i"],
        "script": ".config/fish/completions/whoheld.fish",
        ".config/fish/config.fish": r"""
            set fish_autosuggestion_enabled 0
            bind \ct 'commandline >>lines; commandline ""'
            function fish_prompt; echo ready; end
        """,
    },
}


def make_home(home, shell):
    files = {name: text for name, text in SHELLS[shell].items() if name.startswith(".")}
    files[SHELLS[shell]["script"]] = (ROOT / f"packaging/completions/whoheld.{shell}").read_text()
    names = ("lines", "trace/a", "tree.txt", "my след/a", "baseline.json", "bin/my-python")
    # With the last, fish does not start to read every man page.
    names += (".local/share/fish/generated_completions/a",)
    for name, text in {**dict.fromkeys(names, ""), **files}.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    (home / "bin/my-python").chmod(0o755)


@contextlib.contextmanager
def terminal(command, home, path):
    keyboard, device = os.openpty()
    environment = {"HOME": home, "PATH": path, "TERM": "vt100", "LC_ALL": "C.UTF-8"}
    streams = {"stdin": device, "stdout": device, "stderr": device}
    shell = subprocess.Popen(["setsid", "--ctty", *command], cwd=home, env=environment, **streams)
    try:
        yield keyboard
    finally:
        shell.kill()
        shell.wait()
        os.close(device)
        os.close(keyboard)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab(build, tmp_path, shell):
    need(shutil.which(shell), shell, f"install {shell}")
    need(
        os.path.exists("/usr/share/bash-completion/bash_completion"),
        "bash-completion",
        "install it",
    )
    make_home(tmp_path, shell)
    path = f"{tmp_path}/bin:{build}/bin:{os.environ['PATH']}"
    screen = bytearray()
    with terminal(SHELLS[shell]["command"], tmp_path, path) as keyboard:

        def lines():
            while select.select([keyboard], [], [], 0)[0]:
                screen.extend(os.read(keyboard, 4096))
            return [line.strip() for line in (tmp_path / "lines").read_text().split("\n")[:-1]]

        wait_until(lambda: lines() or b"ready" in screen, "the prompt")
        for done, typed in enumerate(CASES):
            os.write(keyboard, f"{typed}\t\x14".encode())
            wait_until(lambda done=done: len(lines()) > done, f"{shell} to complete {typed}")
        assert dict(zip(CASES, lines())) == CASES
