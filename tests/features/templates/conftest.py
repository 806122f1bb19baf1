import gzip

import pytest

from drfold_lib.structure.writing import write_structure


@pytest.fixture(scope="session")
def entry_bytes(predicted, tmp_path_factory):
    """One of our own models as a gzipped mmCIF file that gives a release date."""

    def content(name, released="2002-03-22"):
        path = tmp_path_factory.mktemp("entry") / "a.cif"
        write_structure(predicted(name), path)
        dated = f"{path.read_text()}\n_pdbx_audit_revision_history.revision_date {released}\n"
        return gzip.compress(dated.encode(), mtime=0)

    return content
