import pytest

from emberwatch_models.errors import UserError
from emberwatch_service.settings import Settings


@pytest.fixture
def config(tmp_path, monkeypatch):
    path = tmp_path / "settings.toml"
    monkeypatch.setenv("EMBERWATCH_CONFIG", str(path))
    return path


def test_flags_win_over_variables_which_win_over_the_file(config, monkeypatch):
    config.write_text("port = 1\nfalse_alerts = 1.5\nretention_days = 7\n")
    monkeypatch.setenv("EMBERWATCH_PORT", "2")
    monkeypatch.setenv("EMBERWATCH_FALSE_ALERTS", "2.5")
    settings = Settings.load({"port": 3, "false_alerts": None, "json": True})
    assert (settings.port, settings.false_alerts, settings.retention_days) == (3, 2.5, 7)


def test_a_file_saved_on_windows_reads_the_same_and_its_paths_start_beside_it(config):
    config.write_bytes('db = "данные.db"\r\ndictionary = ["words.txt"]\r\n'.encode("utf-8-sig"))
    settings = Settings.load({})
    assert settings.db == str(config.parent / "данные.db")
    assert settings.dictionary == (config.parent / "words.txt",)


def test_kafka_settings_reach_the_consumer(config, monkeypatch):
    config.write_text('topic = ["a", "b"]\nkafka_protocol = "SSL"\n')
    monkeypatch.setenv("EMBERWATCH_KAFKA", "one:9092, two:9092")
    options = Settings.load({}).kafka_options()
    assert (options.servers, options.topics) == (("one:9092", "two:9092"), ("a", "b"))
    assert options.uses_tls


def test_a_mistyped_setting_is_named_and_its_value_is_not_shown(config):
    config.write_text('webhok = "https://example.org/hunter2"\n')
    with pytest.raises(UserError, match="webhok") as error:
        Settings.load({})
    assert "hunter2" not in str(error.value)
