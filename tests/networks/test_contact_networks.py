import subprocess
import sys

import numpy as np
import pytest
import torch

from drfold_lib.errors import InputError
from drfold_lib.features.inputs import target_inputs
from drfold_lib.features.secondary import predict_pairs
from drfold_lib.networks.contact_weights import CONTACT_THRESHOLD, SHIPPED_CONTACT_WEIGHTS
from drfold_lib.networks.contacts import predict_contacts
from drfold_lib.networks.network import Network, stack_padded
from drfold_lib.networks.predictions import shipped_weights
from drfold_lib.networks.presets import PRESETS

HAIRPIN = "GGCAGCACUUCGGUGCUGCC"


def inputs(sequence):
    return target_inputs((sequence,), predict_pairs((sequence,)))


def test_the_resnet_is_blind_to_padding():
    torch.manual_seed(0)
    network = Network(PRESETS["resnet"].with_heads("contacts")).eval()
    with torch.no_grad():
        alone = network(stack_padded([inputs(HAIRPIN)], [0])).pair
        padded = network(stack_padded([inputs(HAIRPIN), inputs(HAIRPIN * 2)], [3, 0])).pair
    torch.testing.assert_close(alone[0], padded[0, 3:23, 3:23], atol=1e-3, rtol=0)


@pytest.mark.parametrize("weights", SHIPPED_CONTACT_WEIGHTS, ids=lambda path: path.stem)
def test_shipped_weights_know_a_hairpin(weights):
    contacts = predict_contacts([weights], [inputs(HAIRPIN)])[0]
    np.testing.assert_array_equal(contacts, contacts.T)
    assert min(contacts[k, 19 - k] for k in range(8)) > 0.9
    assert contacts[0, 7:12].max() < CONTACT_THRESHOLD
    assert predict_contacts([weights], [inputs("A")])[0].tolist() == [[1]]


def test_no_held_out_entry_was_trained_on(shared):
    rows = [row.split("\t") for row in (shared / "contacts/chains.tsv").read_text().splitlines()]
    entries = SHIPPED_CONTACT_WEIGHTS[0].with_name("entries.txt").read_text().split()
    assert len(entries) > 500
    assert not {row[1][:4] for row in rows if row[0] != "TR"} & set(entries)


def test_a_3d_network_is_not_taken_for_a_contact_network():
    with pytest.raises(InputError, match="no contact network"):
        predict_contacts([shipped_weights("latest")[0]], [inputs(HAIRPIN)])[0]


def test_inputs_and_the_list_of_weights_need_neither_pytorch_nor_viennarna():
    modules = "drfold_lib.networks.contact_weights, drfold_lib.features.inputs"
    code = f"import sys; sys.modules |= dict.fromkeys(['torch', 'RNA']); import {modules}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
