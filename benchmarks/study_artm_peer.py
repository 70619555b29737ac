"""BigARTM's side of `study_artm`, run by its own interpreter in a folder that holds the job."""

import json
import time
import uuid
from pathlib import Path

import artm
import numpy as np
from scipy.sparse import load_npz

JOB = json.loads(Path("job.json").read_text())
WORDS, GROUPS = "@default_class", "@groups"
TOPICS = [f"t{topic}" for topic in range(JOB["topics"])]
BACKGROUND, SUBJECTS = TOPICS[: -JOB["subjects"]], TOPICS[-JOB["subjects"] :]


def batch_of(counts, documents):
    batch, part = artm.messages.Batch(id=str(uuid.uuid4())), counts[documents]
    used, places = np.unique(part.indices, return_inverse=True)
    batch.token.extend(map(str, used))
    batch.class_id.extend(WORDS if token < JOB["words"] else GROUPS for token in used)
    for document, start, end in zip(documents, part.indptr, part.indptr[1:], strict=False):
        item = batch.item.add(id=int(document), title=str(document))
        item.token_id.extend(places[start:end].tolist())
        item.token_weight.extend(part.data[start:end].tolist())
    return batch


def dictionary_of(name, values):
    data = artm.messages.DictionaryData(name=name)
    for token, value in enumerate(values):
        data.token.append(str(token))
        data.class_id.append(WORDS if token < JOB["words"] else GROUPS)
        data.token_value.append(float(value))
        data.token_tf.append(1)
        data.token_df.append(1)
    dictionary = artm.Dictionary(name=name)
    dictionary.create(data)
    return dictionary


def regularisers(updates, seeds):
    """BigARTM keeps counts on the scale of one update, and ours are on that of the corpus."""
    phi = artm.SmoothSparsePhiRegularizer
    for tau, topics in (
        (JOB["seeds_into_subjects"], SUBJECTS),
        (-JOB["seeds_out_of_background"], BACKGROUND),
    ):
        yield phi(tau=tau / updates, topic_names=topics, class_ids=[WORDS], dictionary=seeds)
        yield phi(tau=tau / updates, topic_names=topics, class_ids=[GROUPS])
    yield phi(tau=JOB["background_smoothing"] / updates, topic_names=BACKGROUND, class_ids=[WORDS])
    theta = artm.SmoothSparseThetaRegularizer
    yield theta(tau=JOB["background_in_documents"], topic_names=BACKGROUND)
    yield theta(tau=-JOB["subjects_out_of_documents"], topic_names=SUBJECTS)
    for name, modality in (("subjects_apart", WORDS), ("ethnonyms_apart", GROUPS)):
        yield artm.DecorrelatorPhiRegularizer(
            tau=JOB[name] / updates, topic_names=SUBJECTS, class_ids=[modality]
        )


def main():
    seen, halves, cores = load_npz("seen.npz"), load_npz("halves.npz"), JOB["cores"]
    by_update = list(np.load("batches.npz").values())
    updates = len(by_update)
    # Once this object is freed, BigARTM silently applies its regularisers to every word.
    seeds = dictionary_of("seeds", np.isin(np.arange(JOB["words"]), JOB["seeds"]))
    model = artm.ARTM(
        topic_names=TOPICS,
        class_ids={WORDS: 1, GROUPS: JOB["ethnonym_modality"]},
        num_processors=cores,
        num_document_passes=JOB["document_passes"],
        regularizers=list(regularisers(updates, seeds)),
        dictionary=dictionary_of("all", np.ones(seen.shape[1])),
        theta_columns_naming="id",
        seed=0,
    )
    attached = []  # BigARTM writes into these arrays, so they must outlive the fit.
    start = np.load("start.npz")
    model.master.merge_model({model.model_pwt: 1}, model.model_nwt, topic_names=TOPICS)
    matrices = {model.model_pwt: start["phi"], model.model_nwt: start["sums"] / updates}
    for name, values in matrices.items():
        described, matrix = model.master.attach_model(name)
        matrix[:] = values[[int(token) for token in described.token]]
        attached.append(matrix)
    # It gives each core a batch of its own, so an update's documents are cut into that many.
    parts = [part for documents in by_update for part in np.array_split(documents, cores)]
    batches = artm.BatchVectorizer(
        batches=[batch_of(seen, part) for part in parts], process_in_memory_model=model
    )
    held = artm.BatchVectorizer(
        batches=[batch_of(halves, np.arange(halves.shape[0]))], process_in_memory_model=model
    )

    wall, cpu = time.perf_counter(), time.process_time()
    for done in range(0, JOB["passes"] * updates, updates):
        rates = [(JOB["delay"] + done + step) ** -JOB["forgetting"] for step in range(updates)]
        model.fit_online(
            batches,
            update_after=[cores * (step + 1) for step in range(updates)],
            apply_weight=rates,
            decay_weight=[1 - rate for rate in rates],
        )
    model.transform(batches)
    seconds = (time.perf_counter() - wall, time.process_time() - cpu)

    phi = model.get_phi(class_ids=[WORDS])
    order = np.argsort([int(key[1] if isinstance(key, tuple) else key) for key in phi.index])
    theta = model.transform(held).sort_index(axis=1).loc[TOPICS]
    np.savez(
        "result", phi=phi[TOPICS].to_numpy()[order].T, theta=theta.to_numpy().T, seconds=seconds
    )


if __name__ == "__main__":
    main()
