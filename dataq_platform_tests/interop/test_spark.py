import json
import os
import subprocess

import pytest

from dataq_platform_tests.sites import served

pytestmark = [pytest.mark.interop, pytest.mark.timeout(1200)]

LISTENER = "io.openlineage:openlineage-spark_2.13:1.53.0"
ENDS = ("upstream", "downstream")
JOB = """
import json
import sys
from pyspark.sql import SparkSession

spark = SparkSession.builder.master("local[1]").appName("revenue").config(map={
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "1",
    "spark.driver.extraClassPath": sys.argv[1],
    "spark.extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
    **{f"spark.openlineage.transport.{key}": value for key, value in json.loads(sys.argv[2]).items()},
}).getOrCreate()
for name in ("orders", "customers"):
    spark.read.csv(f"{name}.csv", header=True).createTempView(name)
spark.sql('''SELECT country, sum(amount) AS revenue FROM orders JOIN customers ON customer_id = id
             WHERE state = 'paid' GROUP BY country''').write.parquet("revenue")
spark.read.parquet("revenue").selectExpr("max(revenue) AS best").write.saveAsTable("record")
spark.stop()
"""


def test_sparks_listener_posts_lineage_down_to_columns(make_project, dataq, jar, spark_python, tmp_path):
    data = {"orders.csv": "customer_id,amount,state\n1,5,paid\n", "customers.csv": "id,country\n1,de\n"}
    project = make_project(files={"job.py": JOB, **data})
    environment = {name: os.environ[name] for name in ("PATH", "JAVA_HOME") if name in os.environ}
    environment |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(spark_python)}
    with served(project) as site:
        transport = {"type": "http", "url": site.url, "compression": "gzip", "auth.type": "api_key"}
        transport["auth.apiKey"] = site.secret(site.add("spark"))
        command = [spark_python, "job.py", jar(LISTENER), json.dumps(transport)]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)

    def edges(*options):
        found = dataq("lineage", "edges", *options, "--json").json
        return {
            tuple(f"{e[end]['name'].split('/')[-1]} {e[end].get('column', '')}".strip() for end in ENDS)
            for e in found
        }

    assert edges() == {("orders.csv", "revenue"), ("customers.csv", "revenue"), ("revenue", "record")}
    assert edges("--columns") == {
        ("orders.csv amount", "revenue revenue"),
        ("customers.csv country", "revenue country"),
        ("revenue revenue", "record best"),
    }
    # The table's name is known only from a symlink.
    assert len(dataq("lineage", "upstream", "default.record", "--json").json["assets"]) == 3
