"""Real processes that are signalled, orphaned, or given streams that do not work."""

import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import programs
import psutil
import pytest
from helpers import arff

from pyweka_moea.weka.locations import JAR, java_home, weka_jars

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses signals")]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
CTRL_C_WORKS = "import signal, sys, time; signal.signal(signal.SIGINT, signal.default_int_handler)\n"


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **PIPES, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def python(script, *arguments, **options):
    return running(sys.executable, "-c", CTRL_C_WORKS + script, *arguments, **options)


def is_gone(process):
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
                return False
            time.sleep(0.02)
    return True


def n_stored(folder):
    address = f"file:{folder}/r.arff.store?mode=rw"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as store:
        return store.execute("SELECT count(*) FROM folds").fetchone()[0]
    return 0


def test_a_terminated_comparison_keeps_its_folds_and_leaves_no_worker(tmp_path):
    """That such a store resumes to the same results is a test of the experiments."""
    command = sys.executable, "-m", "pyweka_moea", "compare", arff("iris"), "-l", "J48", "-l", "ZeroR", "--runs", "100"
    bare = os.environ | {"PATH": str(Path(sys.executable).parent)}  # as in a slim container
    with running(*command, "--jobs", "2", "-o", "r.arff", cwd=tmp_path, env=bare) as process:
        while not (before := n_stored(tmp_path)):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        errors = process.communicate(timeout=60)[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert all(line.startswith("pyweka-moea: ") for line in errors.splitlines()), errors
    assert workers and all(map(is_gone, workers))
    assert all(path.name.startswith("r.arff.store") for path in tmp_path.iterdir())
    assert n_stored(tmp_path) >= before


@pytest.mark.parametrize(("blow", "word"), [(signal.SIGTERM, "terminated"), (signal.SIGINT, "interrupted")])
def test_a_command_stops_even_while_it_waits_for_java(tmp_path, blow, word):
    script = """
from pyweka_moea.weka.jvm import java
from pyweka_moea.cli import learners, main
learners.run = lambda _: (thread := java("java.lang.Thread"), print(flush=True), thread.sleep(600_000))
sys.exit(main.main())
"""
    with python(script, "learners", cwd=tmp_path) as process:
        process.stdout.readline()
        time.sleep(0.2)
        process.send_signal(blow)
        assert (process.communicate(timeout=30)[1], process.returncode) == (f"pyweka-moea: {word}\n", 128 + blow)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("prelude", "status"),
    [
        ("signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))", 7),
        ("import weka.core.jvm; weka.core.jvm.start(logging_level=50)", -signal.SIGTERM),
    ],
)
def test_sigterm_stays_the_host_programs(tmp_path, prelude, status):
    script = (
        f"{prelude}\nfrom pyweka_moea.weka.jvm import java\njava('java.io.File'); print(flush=True); time.sleep(600)"
    )
    with python(script, cwd=tmp_path, env=os.environ | {"JAVA_HOME": str(java_home())}) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(30) == status
    assert not list(tmp_path.iterdir())


def test_python_exits_after_another_thread_started_the_jvm():
    script = """
from concurrent.futures import ThreadPoolExecutor
from pyweka_moea import as_weka
with ThreadPoolExecutor(1) as thread:
    print(thread.submit(as_weka, "hider").result().classname)
print(as_weka("J48").classname)
"""
    with python(script) as process:
        assert process.communicate(timeout=60)[0].split() == [
            "weka.classifiers.rules.Hider",
            "weka.classifiers.trees.J48",
        ]
        assert process.returncode == 0


EXPLORER = """
import weka.classifiers.AbstractClassifier;
import weka.core.Instances;

public class Explorer {
  static Instances data;

  static void fit(String generations) {
    try {
      var learner = AbstractClassifier.forName("weka.classifiers.rules.VotingRules",
          new String[] {"-algorithm", "enora", "-generations", generations});
      learner.buildClassifier(data);
      System.out.println(learner.toString().contains("The front") ? "fitted" : learner);
    } catch (Exception error) {
      System.out.println(error.getMessage());
    }
  }

  public static void main(String[] arguments) throws Exception {
    data = new Instances(new java.io.FileReader(arguments[0]));
    data.setClassIndex(data.numAttributes() - 1);
    fit("5");
    Thread run = new Thread(() -> fit("3000000"));
    run.start();
    System.in.read();
    run.interrupt();
    run.join();
    System.in.read();
    fit("5");
    fit("3000000");
  }
}
"""


def test_the_explorers_stop_ends_training_and_python_ends_with_weka(tmp_path):
    (tmp_path / "Explorer.java").write_text(EXPLORER)
    (tmp_path / "env").symlink_to(sys.prefix)
    relative = Path("env", Path(sys.executable).relative_to(sys.prefix))
    class_path = os.pathsep.join(map(str, [*weka_jars(), JAR, tmp_path]))
    subprocess.run(
        [programs.program("javac"), "-proc:none", "--release", "11", "-cp", class_path, tmp_path / "Explorer.java"],
        check=True,
    )
    command = java_home() / "bin" / "java", "-Dweka.packageManager.offline=true", "-cp", class_path, "Explorer"
    with running(*command, arff("monk2"), cwd=tmp_path, env=os.environ | {"PYWEKA_MOEA_PYTHON": str(relative)}) as weka:

        def trainer_at_work():
            assert weka.stdout.readline() == "fitted\n"
            time.sleep(0.5)
            return psutil.Process(weka.pid).children()[0]

        trainer = trainer_at_work()
        print(file=weka.stdin, flush=True)
        assert weka.stdout.readline() == "Training was stopped.\n"
        assert is_gone(trainer)
        print(file=weka.stdin, flush=True)
        trainer = trainer_at_work()
        weka.kill()
        assert is_gone(trainer)


@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [(">&-", 1, "pyweka-moea: error: standard output: Bad file descriptor\n"), ("<&- 2>&-", 0, "")],
)
def test_closed_streams_lose_no_model(tmp_path, redirection, status, message):
    command = sys.executable, "-m", "pyweka_moea", "fit", arff("iris"), "-l", "hider", "-o", tmp_path / "m.json"
    ran = subprocess.run(["/bin/sh", "-c", f'"$@" {redirection}', "sh", *command], capture_output=True, text=True)
    said = "".join(line for line in ran.stderr.splitlines(True) if "compiling" not in line)
    assert (ran.returncode, said) == (status, message)
    assert (tmp_path / "m.json").read_text().startswith("{")


def test_a_reader_that_has_left_is_no_news():
    with running(sys.executable, "-m", "pyweka_moea", "learners") as process:
        process.stdout.close()
        assert process.stderr.read() == ""


def test_of_the_workers_that_compile_one_says_so(tmp_path):
    (tmp_path / "toy.py").write_text(
        "from pyweka_moea.jit.decorators import kernel\ndouble = kernel(lambda x: 2 * x)\n"
    )
    script = """
from pyweka_moea.jit import compiling
from pyweka_moea.experiment.workers import run_tasks
compiling.announce()
print(sorted(run_tasks(lambda x: __import__("toy").double(x), [1, 2], 2)))
"""
    with python(script, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}) as process:
        out, err = process.communicate(timeout=120)
    assert (out, err.count("compiling the search")) == ("[(1, 2), (2, 4)]\n", 1)


@pytest.mark.parametrize(("blow", "word"), [(signal.SIGTERM, "terminated"), (signal.SIGINT, "interrupted")])
def test_a_signal_that_lands_in_a_finalizer_still_ends_the_command(tmp_path, blow, word):
    script = f"""
from pyweka_moea.cli import main
import pyweka_moea.cli.learners as learners
class Doomed:
    def __del__(self):
        signal.raise_signal({int(blow)})
        sum(range(10))
def run(_):
    Doomed()
    for _ in range(300):
        time.sleep(0.01)
    open("output", "w")
learners.run = run
sys.exit(main.main())
"""
    with python(script, "learners", cwd=tmp_path) as process:
        assert (process.communicate(timeout=60)[1], process.returncode) == (f"pyweka-moea: {word}\n", 128 + blow)
    assert not list(tmp_path.iterdir())
