"""Other people's programs, which tests start for themselves."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from glob import glob

import pytest

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def program(name, *folders):
    """Its path. A machine without it skips the test, except in CI, which must run everything."""
    path = shutil.which(name, path=os.pathsep.join([*folders, os.environ["PATH"]]))
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


@contextmanager
def _server_folder():
    """A folder, and how to run a program that owns it. Database servers refuse to run as root."""
    with tempfile.TemporaryDirectory() as folder:
        if IS_ROOT:
            shutil.chown(folder, "nobody")
        yield folder, {"cwd": folder, "stdout": subprocess.DEVNULL, "user": "nobody" if IS_ROOT else None}


@contextmanager
def _connected(command, how, connect, refusal):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **how) as server:
        try:
            for _ in range(600):
                try:
                    connection = connect()
                    break
                except refusal:
                    assert server.poll() is None, f"{command[0]} stopped"
                    time.sleep(0.1)
            with connection:
                yield connection
        finally:
            server.terminate()


@contextmanager
def postgres():
    import psycopg

    initdb, server = (program(name, *glob("/usr/lib/postgresql/*/bin")) for name in ("initdb", "postgres"))
    with _server_folder() as (folder, how):
        subprocess.run(
            [initdb, "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"], check=True, **how
        )
        command = [server, "-D", "data", "-k", folder, "-c", "listen_addresses=", "-F"]

        def connect():
            return psycopg.connect(host=folder, user="tester", dbname="postgres", autocommit=True)

        with _connected(command, how, connect, psycopg.OperationalError) as connection:
            yield connection


@contextmanager
def mariadb():
    import pymysql

    server = program("mariadbd", "/usr/sbin")
    with _server_folder() as (folder, how):
        socket = f"{folder}/socket"
        command = [server, "--no-defaults", f"--datadir={folder}", f"--socket={socket}", "--skip-networking"]

        def connect():
            return pymysql.connect(unix_socket=socket, charset="utf8mb4", autocommit=True)

        with _connected([*command, "--skip-grant-tables"], how, connect, pymysql.OperationalError) as connection:
            connection.query("CREATE DATABASE tests CHARACTER SET utf8mb4")
            connection.select_db("tests")
            yield connection
