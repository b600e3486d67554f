"""Splink and pyJedAI, set up as their own documentation shows. `matching_peers` runs this file in their environment.

Usage: peer_matchers.py PEER OUTPUT TABLE [TABLE]. It writes the groups of ids that were found, and the CPU seconds
from reading the tables to having the groups.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pandas as pd


def splink():
    """The steps of its README: Fellegi and Sunter's model, trained by EM, and clusters at a probability of 0.95."""
    import splink.comparison_library as comparisons
    from splink import DuckDBAPI, Linker, SettingsCreator, block_on

    def exact(column):
        return comparisons.ExactMatch(column).configure(term_frequency_adjustments=True)

    def similar(column):
        return comparisons.JaroWinklerAtThresholds(column, [0.9, 0.7])

    def work(table):
        # Splink must be told what to compare and to block on. These are the choices that the columns suggest.
        if "phone" in table:
            compared = [similar("name"), similar("address"), exact("zip"), exact("phone")]
            main, second, third = "name", "address", "phone"
        else:
            compared = [*map(similar, ("title", "author", "venue", "pages")), exact("year"), exact("volume")]
            main, second, third = "title", "author", "pages"
        blocks = [block_on(f"substr({main}, 1, 12)"), block_on(second), block_on(third)]
        settings = SettingsCreator(
            "dedupe_only", compared, blocking_rules_to_generate_predictions=blocks, unique_id_column_name="id"
        )
        linker = Linker(DuckDBAPI().register(table.apply(normalised)), settings)
        linker.training.estimate_probability_two_random_records_match([block_on(main), block_on(third)], recall=0.7)
        linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=0)
        for column in (main, second):
            linker.training.estimate_parameters_using_expectation_maximisation(block_on(column))
        predictions = linker.inference.predict(threshold_match_weight=-10)
        clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(predictions, 0.95)
        return clusters.as_duckdbpyrelation().df().groupby("cluster_id")["id"].agg(list).tolist()

    return work


def normalised(column):
    """Splink's guide asks for cleaned columns: one letter case, and no punctuation."""
    return column if column.name == "id" else column.str.lower().str.replace(r"\W+", " ", regex=True).str.strip()


def pyjedai(is_tuned=False):
    """Its `best_blocking_workflow_der` for one table, and its `best_blocking_workflow_ccer` for two.

    The first prunes nearly all pairs of a large group. `is_tuned` is the best of eight settings on the gold groups.
    """
    # pyJedAI starts a Ray cluster even when it runs serially, and Ray then looks for cloud services on the network.
    sys.modules["ray"] = Mock()
    from pyjedai.block_building import StandardBlocking
    from pyjedai.block_cleaning import BlockFiltering, BlockPurging
    from pyjedai.clustering import ConnectedComponentsClustering, UniqueMappingClustering
    from pyjedai.comparison_cleaning import CardinalityNodePruning, WeightedEdgePruning
    from pyjedai.datamodel import Data
    from pyjedai.matching import EntityMatching

    quiet = {"tqdm_disable": True}

    def work(first, second=None):
        ids = [*first["id"], *(() if second is None else second["id"])]
        tables = {"dataset_1": first, "id_column_name_1": "id", "attributes_1": list(first.columns.drop("id"))}
        if second is not None:
            tables |= {"dataset_2": second, "id_column_name_2": "id", "attributes_2": list(second.columns.drop("id"))}
        data = Data(**tables)
        blocks = StandardBlocking(disable_ray=True).build_blocks(data, **quiet)
        if second is None:
            purging = BlockPurging() if is_tuned else BlockPurging(smoothing_factor=1.0)
            pruning = WeightedEdgePruning("CBS") if is_tuned else CardinalityNodePruning("JS")
            blocks = purging.process(blocks, data, **quiet)
            blocks = BlockFiltering().process(blocks, data, **quiet)
            pairs = pruning.process(blocks, data, **quiet)
            matcher = EntityMatching(metric="cosine", similarity_threshold=0.65 if is_tuned else 0.55)
            graph = matcher.predict(pairs, data, **quiet)
            groups = ConnectedComponentsClustering().process(graph, data)
        else:
            blocks = BlockFiltering(ratio=0.9).process(blocks, data, **quiet)
            pairs = WeightedEdgePruning(weighting_scheme="EJS").process(blocks, data, **quiet)
            matcher = EntityMatching("cosine", "char_tokenizer", "tfidf", qgram=3, similarity_threshold=0.0)
            graph = matcher.predict(pairs, data, **quiet)
            groups = UniqueMappingClustering().process(graph, data, similarity_threshold=0.17)
        return [[ids[row] for row in sorted(group)] for group in groups]

    return work


if __name__ == "__main__":
    peer, output, *paths = sys.argv[1:]
    find_groups = {"splink": splink, "pyjedai": pyjedai, "pyjedai-tuned": partial(pyjedai, is_tuned=True)}[peer]()
    began = time.process_time()
    found = find_groups(*(pd.read_csv(path, dtype=str) for path in paths))
    Path(output).write_text(json.dumps({"groups": found, "seconds": time.process_time() - began}))
