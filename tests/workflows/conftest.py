import pytest

DOCUMENTS = {
    "bears.md": """# Bears

A brown bear can run at fifty kilometres an hour, so nobody should try to outrun one.

## Winter

Bears sleep through the winter in dens, and their hearts slow to eight beats a minute.
""",
    "gear/swords.txt": """A sword is a poor defence against a bear, because it must be used at close range.

Pepper spray stopped the bear in nine of ten recorded encounters.
""",
    "日本語.md": "# 熊\n\n迷路の出口には熊がいるので、先に剣を拾ってから進むのが安全です。\n",
    "recipes.txt": "Knead the dough for ten minutes and leave it somewhere warm.\n",
}


@pytest.fixture
def docs(tmp_path, monkeypatch):
    """A folder of documents, inside an otherwise empty working folder."""
    monkeypatch.chdir(tmp_path)
    for name, text in DOCUMENTS.items():
        (tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "docs" / name).write_text(text, encoding="utf-8")
    return tmp_path / "docs"
