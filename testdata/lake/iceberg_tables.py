"""Writes Iceberg tables with pyiceberg, and reads their copies back."""

import datetime as dt
import gzip
import json
import os
import sys
import warnings
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.table import StaticTable
from pyiceberg.transforms import IdentityTransform
from pyiceberg.typedef import Record

CITIES = ["a b", "x/y", "50%", "Zürich", None]
SERVER = {"s3.endpoint": os.environ.get("AWS_ENDPOINT_URL", "http://127.0.0.1"), "s3.region": "us-east-1"}
warnings.simplefilter("ignore")


def orders(first, end):
    ids = range(first, end)
    return pa.table(
        {
            "id": ids,
            "city": [CITIES[i % 5] for i in ids],
            "at": [dt.datetime(2024, 1, 1 + i // 10) for i in ids],
            "fee": pa.array([Decimal("-1.50")] * len(ids), pa.decimal128(9, 2)),
        }
    )


def rows(table, **options):
    return json.loads(json.dumps(table.scan(**options).to_arrow().sort_by("id").to_pylist(), default=str))


def create(name, warehouse=None, **properties):
    from pyiceberg.catalog.memory import InMemoryCatalog

    catalog = InMemoryCatalog("test", warehouse=warehouse or Path.cwd().as_uri(), **SERVER)
    catalog.create_namespace("db")
    return catalog.create_table("db." + name, orders(0, 1).schema, properties=properties)


def history(table):
    """Leaves ids 3 to 19, and manifests with DELETED entries."""
    with table.update_spec() as spec:
        spec.add_identity("city").add_identity("fee").add_field("at", IdentityTransform(), "day")
    table.append(orders(0, 10))
    table.append(orders(10, 20))
    table.delete("id < 3")
    return table


def with_deletes():
    """pyiceberg reads position deletes, but does not write them."""
    table = create("deletes")
    table.append(orders(0, 5))
    (task,) = table.scan().plan_files()
    path = Path("db/deletes/data/deletes.parquet").absolute()
    pq.write_table(pa.table({"file_path": [task.file.file_path] * 2, "pos": [1, 3]}), path)
    bounds = {2147483546: task.file.file_path.encode()}
    file = DataFile.from_args(
        content=DataFileContent.POSITION_DELETES,
        file_path=path.as_uri(),
        file_format=FileFormat.PARQUET,
        partition=Record(),
        record_count=2,
        file_size_in_bytes=path.stat().st_size,
        lower_bounds=bounds,
        upper_bounds=bounds,
    )
    file.spec_id = 0
    with table.transaction() as tx, tx.update_snapshot().fast_append() as append:
        append.append_data_file(file)
    assert [row["id"] for row in rows(table)] == [0, 2, 4]
    return table


def make():
    tables = {"orders": history(create("orders")), "v1": history(create("v1", **{"format-version": "1"}))}
    tables |= {"deletes": with_deletes(), "empty": create("empty"), "renamed": create("renamed")}
    tables["renamed"].append(orders(0, 5))
    tables["renamed"].update_schema().rename_column("city", "town").commit()
    spaced = create("spaced")
    spaced.update_schema().union_by_name(pa.schema({"1st col": pa.string()})).commit()
    spaced.append(orders(0, 1).append_column("1st col", [["x"]]))
    truth = {name: rows(table) for name, table in tables.items()}
    first = tables["orders"].snapshots()[0].snapshot_id
    before = tables["renamed"].current_snapshot().snapshot_id
    truth |= {
        "old": rows(tables["orders"], snapshot_id=first),
        "unrenamed": rows(tables["renamed"], snapshot_id=before),
    }
    assert [len(truth[name]) for name in ("orders", "v1", "old")] == [17, 17, 10]
    Path("../truth.json").write_text(json.dumps(truth))

    # As a Hadoop table: gzipped, and with a hint that is one behind.
    metadata = sorted(Path("db/v1/metadata").glob("*.metadata.json"))
    for i, path in enumerate(metadata):
        path.with_name(f"v{i + 1}.gz.metadata.json").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    Path("db/v1/metadata/version-hint.text").write_text(f"{len(metadata) - 1}\n")

    now = tables["orders"].current_snapshot().snapshot_id
    exact = tables["orders"].metadata_location
    live = next(iter(tables["orders"].scan().plan_files())).file.file_path.removeprefix("file://")
    print(json.dumps({"first": str(first), "now": str(now), "before": str(before), "metadata": exact, "live": live}))


def check():
    for name, want in json.loads(Path("../truth.json").read_text()).items():
        table = StaticTable.from_metadata(name, SERVER)
        assert rows(table) == want, name
        live = {file.file_path for task in table.scan().plan_files() for file in [task.file, *task.delete_files]}
        assert live == {path.as_posix() for path in Path(name).rglob("*.parquet")}, name
    chosen = rows(
        StaticTable.from_metadata("orders", SERVER),
        row_filter="city = 'x/y' and fee = -1.50 and at >= '2024-01-02T00:00:00'",
    )
    assert [row["id"] for row in chosen] == [11, 16]


def on_s3(warehouse):
    history(create("orders", warehouse))


def total(path):
    print(sum(row["id"] for row in rows(StaticTable.from_metadata(path, SERVER))))


globals()[sys.argv[1]](*sys.argv[2:])
