from pyweka_moea.compiled import jit


def test_an_edit_to_an_indirect_callee_changes_the_cache_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "_ROOT", tmp_path)
    (tmp_path / "driver.py").write_text("from pyweka_moea.middle import (\n    step,\n)\n")
    (tmp_path / "middle.py").write_text("from pyweka_moea.leaf import CONSTANT\n")
    hashes = set()
    for value in (1, 2):
        (tmp_path / "leaf.py").write_text(f"CONSTANT = {value}\n")
        hashes.add(jit.source_hash(tmp_path / "driver.py"))
    assert len(hashes) == 2
