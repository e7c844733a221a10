"""Starts the JVM, once and quietly, or joins one that the user has started."""

import atexit
import logging
import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import jpype

from pyweka_moea.errors import InputError, option
from pyweka_moea.weka import serve
from pyweka_moea.weka.locations import JAR, java_home, jvm_library, weka_jars
from pyweka_moea.weka.weka_package import write_package

HEAP_VARIABLE = "PYWEKA_MOEA_HEAP"
_FLAGS = (
    "-Xrs",  # signals are Python's: JPype's own answer to SIGTERM crashes the process
    "-XX:-UsePerfData",  # or each killed worker would leave a file in the temporary folder
    "-Djava.awt.headless=true",
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-Duser.language=en",
    "-Dweka.packageManager.offline=true",
    "-Dcom.github.fommil.netlib.ARPACK=com.github.fommil.netlib.F2jARPACK",
    "-Dcom.github.fommil.netlib.BLAS=com.github.fommil.netlib.F2jBLAS",
    "-Dcom.github.fommil.netlib.LAPACK=com.github.fommil.netlib.F2jLAPACK",
    "--enable-native-access=ALL-UNNAMED",
    "--add-opens=java.base/java.lang=ALL-UNNAMED",
)
_starting = threading.Lock()


def _heap_flags() -> list[str]:
    """The JVM would answer a bad size by ending the whole process."""
    heap = os.environ.get(HEAP_VARIABLE)
    if not heap:
        return []
    match = re.fullmatch(r"(\d{1,7})([mg])b?", heap.lower())
    if not match or not 32 <= int(match[1]) * (1024 if match[2] == "g" else 1) <= 2**22:
        raise InputError(f"the Java heap must be a size such as 512m or 4g, and at least 32m, not {heap!r}")
    return [f"-Xmx{match[1]}{match[2]}"]


def _import_wrapper() -> Any:
    """Importing the wrapper configures the root logger, which is the application's to configure."""
    guard = logging.NullHandler()
    logging.root.addHandler(guard)
    try:
        import weka.classifiers
        import weka.core.jvm
    finally:
        logging.root.removeHandler(guard)
    return weka.core.jvm


def _our_class(name: str) -> Any:
    return jpype.JClass(jpype.JClass("weka.core.WekaPackageClassLoaderManager").forName(name))


def _add_jar_to_running_jvm() -> None:
    """As a Weka package, since Weka's copying and serialization see no other class loader added after the start."""
    folder = tempfile.mkdtemp(prefix="pyweka-moea-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    write_package(Path(folder, "package.zip"))
    shutil.unpack_archive(Path(folder, "package.zip"), Path(folder, "pyweka-moea"))
    loaders = jpype.JClass("weka.core.WekaPackageClassLoaderManager").getWekaPackageClassLoaderManager()
    manager, file = (
        jpype.JClass("weka.core.WekaPackageManager").getUnderlyingPackageManager(),
        jpype.JClass("java.io.File"),
    )
    users_packages = manager.getPackageHome()
    manager.setPackageHome(file(folder))
    try:
        loaders.addPackageToClassLoader(file(folder, "pyweka-moea"))
    finally:
        manager.setPackageHome(users_packages)
    # Weka finds a class by its name in a list that it makes once.
    jpype.JClass("weka.core.ClassDiscovery").clearClassCache()


def _trainers() -> Any:
    with suppress(jpype.JException):
        return _our_class("pywekamoea.Trainers")
    _add_jar_to_running_jvm()
    return _our_class("pywekamoea.Trainers")


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@cache
def _start() -> Any:
    wrapper = _import_wrapper()
    if not jpype.isJVMStarted():
        # The wrapper's own start takes no flags, and under it Ctrl-C skips every `finally`.
        flags, jars = [*_FLAGS, *_heap_flags()], [str(jar) for jar in (JAR, *weka_jars())]
        try:
            jpype.startJVM(
                str(jvm_library()),
                *flags,
                classpath=jars,
                convertStrings=True,
                interrupt=False,
                ignoreUnrecognized=True,
            )
        except (OSError, RuntimeError) as error:
            raise InputError(f"cannot start the Java in {java_home()}: {error}") from None
        if not _in_main_thread():
            # At exit Java would wait for ever for the thread that started it. JPype attaches it again, as a daemon.
            jpype.JClass("java.lang.Thread").detach()
        wrapper.started = wrapper.with_package_support = True
        jpype.JClass("weka.core.WekaPackageManager").loadPackages(False, False, False)
    elif _in_main_thread() and (handler := signal.getsignal(signal.SIGTERM)) is not None:
        signal.signal(signal.SIGTERM, handler)  # takes it back from a JVM that was started without -Xrs
    try:
        trainers = _trainers()
    except (jpype.JException, TypeError):
        raise InputError(
            "the JVM was started without our jar: call start_weka first, or start it with "
            f"jvm.start(class_path=[{str(JAR)!r}])"
        ) from None
    proxy = jpype.JProxy(_our_class("pywekamoea.Trainer"), dict={"train": lambda request: serve.train(bytes(request))})
    trainers.use(proxy)
    return proxy  # the cache keeps it alive


def start_weka() -> None:
    """Start the JVM, or join yours, so that python-weka-wrapper3 knows our classifiers by their class names."""
    with _starting:
        _start()


def java(name: str) -> Any:
    """A Java class, starting the JVM if need be."""
    start_weka()
    return _our_class(name) if name.startswith("pywekamoea.") else jpype.JClass(name)


@contextmanager
def java_errors(place: str) -> Iterator[None]:
    """Turn a Java exception into a one-line message about `place`."""
    serve.context.interrupted = False
    try:
        yield
    except jpype.JException as error:
        if serve.context.interrupted:
            raise KeyboardInterrupt from None
        if isinstance(error, jpype.JClass("java.lang.OutOfMemoryError")):
            way_out = option("heap", python=f"the variable {HEAP_VARIABLE}")
            raise InputError(f"{place}: Java ran out of memory; raise its heap with {way_out}") from None
        reason = " ".join(str(error.getMessage() or error.getClass().getSimpleName()).split())
        raise InputError(f"{place}: {reason[:300]}") from None
