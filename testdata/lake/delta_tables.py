"""Writes Delta tables with deltalake, and reads their copies back."""

import json
import shutil
import struct
import sys
import uuid
import zlib
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake

CITIES = ["a b", "x/y", "50%", "Zürich", None]
Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def orders(first, end):
    return pa.table({"id": range(first, end), "city": [CITIES[i % 5] for i in range(first, end)]})


def rows(table):
    found = QueryBuilder().register("t", table).execute("select * from t order by id").read_all()
    return pa.table(found).to_pylist()


def log(table, version, suffix="json"):
    return Path(table, "_delta_log", f"{version:020}.{suffix}")


def write_lines(path, *actions):
    path.write_text("".join(json.dumps(action) + "\n" for action in actions))


def actions(path, kind):
    return [action[kind] for action in map(json.loads, path.read_text().splitlines()) if kind in action]


def protocol(feature):
    return {
        "protocol": {
            "minReaderVersion": 3,
            "minWriterVersion": 7,
            "readerFeatures": [feature],
            "writerFeatures": [feature],
        }
    }


def history(url):
    """Versions 0 to 3 have 10, 20, 17 and 22 rows, and 2 has a checkpoint."""
    write_deltalake(url, orders(0, 10), partition_by=["city"])
    write_deltalake(url, orders(10, 20), mode="append")
    DeltaTable(url).delete("id < 3")
    DeltaTable(url).create_checkpoint()
    write_deltalake(url, orders(20, 25), mode="append")


def cleaned(name):
    """Leaves a log that begins at its checkpoint, and returns that."""
    shutil.copytree("orders", name)
    for version in 0, 1:
        log(name, version).unlink()
    Path(name, "_delta_log/_last_checkpoint").unlink()
    return log(name, 2, "checkpoint.parquet")


def taken(path):
    table = pq.read_table(path)
    path.unlink()
    return table


def other_checkpoints():
    """deltalake reads these forms, but does not write them."""
    whole = taken(cleaned("parts"))
    for i, part in enumerate([whole[:4], whole[4:]]):
        pq.write_table(part, log("parts", 2, f"checkpoint.{i + 1:010}.{2:010}.parquet"))
    pq.write_table(whole[:1], log("parts", 3, f"checkpoint.{1:010}.{2:010}.parquet"))  # its writer died

    whole = taken(cleaned("v2"))
    sidecar = Path("v2/_delta_log/_sidecars", f"{uuid.uuid4()}.parquet")
    sidecar.parent.mkdir()
    pq.write_table(whole.filter(pc.is_valid(whole["add"])).select(["add", "remove"]), sidecar)
    write_lines(
        log("v2", 2, f"checkpoint.{uuid.uuid4()}.json"),
        {"checkpointMetadata": {"version": 2}},
        protocol("v2Checkpoint"),
        {"metaData": actions(log("orders", 0), "metaData")[0]},
        {"sidecar": {"path": sidecar.name, "sizeInBytes": sidecar.stat().st_size, "modificationTime": 1}},
    )


def vectors():
    """Deletes rows 1 and 3 by a vector, and leaves that only in a checkpoint."""
    write_deltalake("vectors", orders(0, 5))
    bitmap = struct.pack("<IQIIIHHIHH", 1681511377, 1, 0, 12346, 1, 0, 1, 16, 1, 3)
    name = uuid.uuid4()
    Path("vectors/ab").mkdir()
    framed = b"\1" + struct.pack(">I", len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    Path(f"vectors/ab/deletion_vector_{name}.bin").write_bytes(framed)
    text = "".join(Z85[n // 85**i % 85] for n in struct.unpack(">4I", name.bytes) for i in range(4, -1, -1))
    add = actions(log("vectors", 0), "add")[0]
    vector = {
        "storageType": "u",
        "pathOrInlineDv": "ab" + text,
        "offset": 1,
        "sizeInBytes": len(bitmap),
        "cardinality": 2,
    }
    remove = {"path": add["path"], "dataChange": True, "deletionTimestamp": 1}
    write_lines(
        log("vectors", 1), protocol("deletionVectors"), {"add": {**add, "deletionVector": vector}}, {"remove": remove}
    )
    DeltaTable("vectors").create_checkpoint()
    log("vectors", 0).unlink()
    assert [row["id"] for row in rows(DeltaTable("vectors"))] == [0, 2, 4]


def mapped():
    """Renames city to town by column mapping."""
    write_deltalake("mapped", orders(0, 5))
    metadata = actions(log("mapped", 0), "metaData")[0]
    schema = json.loads(metadata["schemaString"])
    for i, field in enumerate(schema["fields"]):
        field["metadata"] = {"delta.columnMapping.id": i + 1, "delta.columnMapping.physicalName": field["name"]}
    schema["fields"][1]["name"] = "town"
    metadata["schemaString"] = json.dumps(schema)
    metadata["configuration"] = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"}
    write_lines(log("mapped", 1), {"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}, {"metaData": metadata})


def make():
    history("orders")
    cleaned("cleaned")
    other_checkpoints()
    vectors()
    mapped()
    truth = {name: rows(DeltaTable(name)) for name in ["orders", "cleaned", "parts", "v2", "vectors", "mapped"]}
    truth["old"] = rows(DeltaTable("orders", version=1))
    assert truth["orders"] == orders(3, 25).to_pylist()
    assert truth["mapped"][0] == {"id": 0, "town": "a b"}
    Path("../truth.json").write_text(json.dumps(truth))


def check():
    for name, want in json.loads(Path("../truth.json").read_text()).items():
        table = DeltaTable(name)
        assert rows(table) == want, name
        files = {p.relative_to(name).as_posix() for p in Path(name).rglob("*.parquet") if "_delta_log" not in p.parts}
        assert files == {unquote(path) for path in pa.table(table.get_add_actions())["path"].to_pylist()}, name
        print(name, table.version())


def move_on(url):
    DeltaTable(url).create_checkpoint()
    write_deltalake(url, orders(25, 26), mode="append")


def vacuum(url):
    DeltaTable(url).delete("city is not null")
    assert DeltaTable(url).vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)


def total(path):
    print(sum(row["id"] for row in rows(DeltaTable(path))))


globals()[sys.argv[1]](*sys.argv[2:])
