"""Local Spark in place of a Databricks warehouse. Run as a script, this is the Spark side of the pipe."""

import pickle
import subprocess
import sys
from contextlib import nullcontext


class Spark:
    """As much of the connector's connection and cursor as DataQ uses."""

    def __init__(self, python, folder):
        self._process = subprocess.Popen(
            [python, __file__],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={
                "PATH": "/usr/bin:/bin",
                "TZ": "UTC",
                "SPARK_LOCAL_IP": "127.0.0.1",
                "PYSPARK_PYTHON": python,
            },
        )

    def cursor(self):
        return nullcontext(self)

    def execute(self, sql):
        from databricks.sql.exc import ServerOperationError

        pickle.dump(sql, self._process.stdin)
        self._process.stdin.flush()
        self._answer = pickle.load(self._process.stdout)
        if isinstance(self._answer, str):
            raise ServerOperationError(self._answer)
        return self

    def fetchall_arrow(self):
        import pyarrow as pa

        names, rows = self._answer
        return pa.table([pa.array([row[at] for row in rows]) for at in range(len(names))], names=names)

    def cancel(self):
        self._process.kill()

    def close(self):
        """DataQ closes a connection after each suite, and Spark must outlive that."""

    def stop(self):
        self._process.stdin.close()
        self._process.wait()


def serve():
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    settings = {
        "spark.ui.enabled": "false",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "1",
    }
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    while sys.stdin.buffer.peek(1):
        try:
            frame = spark.sql(pickle.load(sys.stdin.buffer))
            answer = frame.columns, [tuple(row) for row in frame.collect()]
        except PySparkException as error:
            answer = str(error)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
