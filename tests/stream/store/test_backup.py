"""The steps that docs/operations.md gives."""

import sqlite3
import subprocess
from contextlib import closing

from emberwatch_stream.store import schema
from emberwatch_stream.store.database import Database
from tests.rigs.world import DAY, HOUR, START, World, burst, everyday

NOON = START + DAY + 12 * HOUR


def back_up_and_restore(location, folder, request):
    if "://" not in location:
        with closing(sqlite3.connect(location)) as connection:
            connection.execute(f"VACUUM INTO '{folder / 'backup.db'}'")
        return str(folder / "backup.db")
    postgres = request.getfixturevalue("postgres")
    dump, restored = folder / "backup.dump", postgres.new_database()
    subprocess.run([postgres.bin / "pg_dump", "-Fc", "-f", dump, location], check=True)
    subprocess.run([postgres.bin / "pg_restore", "--no-owner", "-d", restored, dump], check=True)
    return restored


def test_a_restored_backup_goes_on_as_the_original_does(database, location, tmp_path, request):
    posts = everyday(START, NOON + DAY) + burst("Армяне [violent]", NOON)
    original = World(database)
    original.live([post for post in posts if post.time < NOON + HOUR], NOON + HOUR)

    with closing(Database.open(back_up_and_restore(location, tmp_path, request))) as copy:
        restored = World(copy)
        for world in (original, restored):
            world.live(posts, NOON + DAY)
        assert restored.told()[-1] == "resolved"
        for name, table in schema.metadata.tables.items():
            if name not in ("lease", "outbox", "checkpoints"):
                assert restored.rows(table) == original.rows(table), name
        assert restored.rows(schema.outbox, "message_id") == original.rows(
            schema.outbox, "message_id"
        )
