import tfdsname


def test_listed_configs_open_as_themselves(tmp_path):
    (tmp_path / "README.md").write_text(
        "---\nconfigs:\n"
        "- {config_name: default, data_files: a.jsonl}\n"
        "- {config_name: b, data_files: b.jsonl}\n---\n"
    )
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).write_text("{}\n")
    listed = tfdsname.list_datasets(tmp_path)
    assert [(one.config, one.version) for one in listed] == [("b", ""), ("default", "")]
    assert [one.open().config for one in listed] == ["b", "default"]


def test_a_split_with_dots_is_selected_by_its_name(tmp_path):
    (tmp_path / "README.md").write_text(
        "---\nconfigs:\n- config_name: default\n  data_files:\n"
        "  - {split: train.clean, path: a.jsonl}\n  - {split: test, path: b.jsonl}\n---\n"
    )
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).write_text("{}\n")
    assert list(tfdsname.open_dataset(tmp_path).paths("train.clean")) == [str(tmp_path / "a.jsonl")]
