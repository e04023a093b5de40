"""Logs some runs with MLflow, and serves them on loopback until its input is closed.

Usage: mlflow_server.py FOLDER

The server has them in SQLite, and FOLDER/mlruns has the same story in the file store. The
first line that it prints is JSON, with the server's URL and the ids of what it logged.
"""

import json
import logging
import os
import sys
import threading
from pathlib import Path

top = Path(sys.argv[1])
database = f"sqlite:///{top}/mlflow.db"
os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true",
    MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true",
    _MLFLOW_SERVER_FILE_STORE=database,
    _MLFLOW_SERVER_ARTIFACT_ROOT="mlflow-artifacts:/",
    _MLFLOW_SERVER_ARTIFACT_DESTINATION=str(top / "proxied"),
    _MLFLOW_SERVER_SERVE_ARTIFACTS="true",
)
os.chdir(top)

import mlflow  # noqa: E402
from mlflow.entities import (  # noqa: E402
    Dataset,
    DatasetInput,
    InputTag,
    LoggedModelInput,
    LoggedModelOutput,
)
from mlflow.server import app  # noqa: E402
from werkzeug.serving import make_server  # noqa: E402

START = 1_614_600_000_000
logging.disable(logging.WARNING)


def folder(name, files):
    for inner, text in files.items():
        path = top / "files" / name / inner
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return str(top / "files" / name)


def story(uri):
    mlflow.set_tracking_uri(uri)
    client, ids = mlflow.MlflowClient(uri, uri), {}
    churn = client.create_experiment("churn")
    place = (top / "local").as_uri() if uri.startswith("http") else None
    local = client.create_experiment("team/local", place)

    def start(experiment, name):
        tags = {"mlflow.user": "author-a", "mlflow.source.git.commit": "ab" * 20}
        at = START + 60_000 * len(ids)
        ids[name] = client.create_run(experiment, at, tags, name).info.run_id
        return ids[name]

    def end(run, status="FINISHED"):
        client.set_terminated(run, status, client.get_run(run).info.start_time + 5000)

    def log_model(experiment, run, weights):
        model = client.create_logged_model(experiment, "net", run, params={"layers": "2"})
        files = {"MLmodel": "flavors: {}\n", "data/weights.bin": weights}
        client.log_model_artifacts(model.model_id, folder(weights, files))
        client.finalize_logged_model(model.model_id, "READY")
        if run:
            client.log_outputs(run, [LoggedModelOutput(model.model_id, 0)])
        ids[weights] = model.model_id
        return model.model_id

    # A model among the artifacts of its run, where MLflow 2 puts it.
    old = start(churn, "old")
    for key, value in {"depth": "3", "opt/lr": "0.1", "api_key": "hunter2hunter2"}.items():
        client.log_param(old, key, value)
    client.set_tag(old, "source", "postgres://etl:swordfish99@db/shop")
    for step, loss in enumerate([0.9, 0.5, 0.25]):
        client.log_metric(old, "val/loss", loss, START + step, step)
    client.log_metric(old, "broken", float("nan"), START, 0)
    source = json.dumps({"uri": "s3://lake/churn.csv"})
    data = Dataset("customers", "1a2b3c4d", "s3", source)
    client.log_inputs(old, [DatasetInput(data, [InputTag("mlflow.data.context", "training")])])
    files = {"model/MLmodel": "flavors: {old: 1}\n", "model/model.pkl": "old weights"}
    client.log_artifacts(old, folder("old", {**files, "plots/a b+\u00e9.txt": "plot", "empty": ""}))
    end(old)

    new = start(churn, "new")
    client.log_param(new, "depth", "5")
    model = log_model(churn, new, "new weights")
    client.log_metric(new, "val/loss", 0.125, START, 0, model_id=model)
    client.log_inputs(new, models=[LoggedModelInput(model)])
    end(new)

    tuned = start(local, "tuned")
    client.log_inputs(tuned, models=[LoggedModelInput(model)])
    client.log_artifacts(tuned, folder("tuned", {"notes/a.txt": "notes"}))
    log_model(local, tuned, "tuned weights")
    end(tuned)

    end(start(churn, "failed"), "FAILED")
    client.log_artifacts(ids["failed"], folder("failed", {"trace.txt": "trace"}))
    start(churn, "running")
    client.delete_run(start(churn, "deleted"))
    log_model(churn, None, "lone weights")

    client.create_registered_model("churn")
    root = client.get_run(old).info.artifact_uri
    client.create_model_version("churn", root + "/model", old, description="first")
    client.create_model_version("churn", "models:/" + model, model_id=model)
    # This one names a run that did not make it.
    client.create_model_version("churn", "models:/" + ids["lone weights"], old)
    client.set_registered_model_alias("churn", "champion", "2")
    client.transition_model_version_stage("churn", "1", "Production")
    return ids


server = make_server("127.0.0.1", 0, app, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
url = f"http://127.0.0.1:{server.server_port}"
served, stored = story(url), story((top / "mlruns").as_uri())
print(json.dumps({"url": url, "server": served, "folder": stored}), flush=True)
sys.stdin.read()
