#!/bin/sh
# Trains and scores the detectors of docs/measurements.md, in the working folder. Most parts take hours on two cores.
#
#     sh benchmarks/detectors.sh CORPORA PART...
#
# The parts are the functions below. `features` reads native.txt, which native_text.py writes.
set -eu
CORPORA=$1 HERE=$(dirname "$0")
PIPELINES=$HERE/../pipelines
shift
# The times in the manual are with glibc keeping freed memory, which spares page faults.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=8000000000
# Of a row's essay or sentence, in its file.
NUMBER="CAST(regexp_extract(id, ':([0-9]+)', 1) AS INTEGER)"
ADAM="optimizer=adam learning_rate=0.004 schedule=linear weight_decay=0.1 lm_weight=0.4 singleton_dropout=0.5 threshold=dev"

scored() {
    gedprep predict "$1" "data/fce-$2.parquet" -o "$1-$2.parquet"
    gedprep evaluate "$1-$2.parquet"
}

wi_quarter() {
    gedprep combine data/wi-train.parquet -o wi-quarter.parquet --where "$NUMBER <= 2900" \
        --without data/fce-dev.parquet --without data/fce-test.parquet
}

english() {
    gedprep train data/fce-train.parquet --dev data/fce-dev.parquet -o default
    scored default test
    gedprep run "$PIPELINES/rei-labels.toml" -o rei --set labels="$CORPORA/fce/labels"
    gedprep run "$PIPELINES/best-detector.toml" -o best --set data=data --set labels="$CORPORA/fce/labels"
}

# After `english`, `features` and `no_corpus`.
additions() {
    gedprep train rich/fce-train.parquet --dev rich/fce-dev.parquet -o featured --set features=all
    gedprep train data/fce-train.parquet --dev data/fce-dev.parquet -o staged --start-from own/model \
        --set epochs=3 --set frozen_share=0 --set encoder_dropout=true
    gedprep predict featured rich/fce-dev.parquet -o featured-dev.parquet
    for model in default staged; do scored $model dev; done
    for model in featured staged; do gedprep compare data/fce-dev.parquet default-dev.parquet $model-dev.parquet; done
    scored staged test
    gedprep compare data/fce-test.parquet default-test.parquet staged-test.parquet
}

papers() {
    gedprep experiment "$PIPELINES/experiments/bell2019-tables-1-2.toml" -o bell --set data=data --set word2vec= \
        --variant Baseline --variant "BERT base"
}

features() {
    gedprep run "$PIPELINES/text-features.toml" -o rich --set data=data --set native=native.txt
    gedprep experiment "$PIPELINES/experiments/features-on-fce.toml" -o features --set rich=rich
    SETTINGS=$(printf ' --set train.%s' $ADAM epochs=6)
    gedprep experiment "$PIPELINES/experiments/caines2020-features.toml" -o table4 --set table=rich/folds.parquet \
        --set native=native $SETTINGS
}

languages() {
    gedprep run "$PIPELINES/multiged.toml" -o cs --set lang=cs --set corpus="$CORPORA/multiged/cs_geccc" --set epochs=1
    gedprep run "$PIPELINES/multiged.toml" -o de --set lang=de --set corpus="$CORPORA/german/de_falko-merlin" --set epochs=2
    gedprep run "$PIPELINES/multiged.toml" -o it --set lang=it --set corpus="$CORPORA/multiged/it_merlin"
    gedprep run "$PIPELINES/multiged.toml" -o sv --set lang=sv --set corpus="$CORPORA/multiged/sv_swell"
}

ablations() {
    gedprep combine data/fce-train.parquet -o quarter.parquet --where "$NUMBER <= 530"
    wi_quarter
    gedprep experiment "$PIPELINES/experiments/levers.toml" -o cheap --set data=data --set train=quarter.parquet \
        --set other=wi-quarter.parquet --set encoder=distilbert/distilroberta-base \
        --set train.learning_rate=1e-4 --set train.epochs=1
    CHEAP="--set learning_rate=1e-4 --set epochs=1 --set passage=0"
    gedprep train quarter.parquet -o plain --encoder distilbert/distilroberta-base $CHEAP
    gedprep train quarter.parquet -o base $CHEAP
    gedprep predict base quarter.parquet -o taught.parquet
    gedprep train taught.parquet -o student --encoder distilbert/distilroberta-base $CHEAP --set distillation=0.7
    gedprep predict plain base data/fce-dev.parquet -o ensemble-dev.parquet
    for model in plain base student; do scored $model dev; done
    for model in base ensemble student; do gedprep compare data/fce-dev.parquet plain-dev.parquet $model-dev.parquet; done
}

no_corpus() {
    python "$HERE/native_prose.py" "$CORPORA" prose.txt 250000
    gedprep run "$PIPELINES/no-corpus.toml" -o own --set text=prose.txt
    scored own/detector test
}

synthetic() {
    SETTINGS=$(printf ' --set %s' $ADAM)
    gedprep train data/fce-train.parquet --dev data/fce-dev.parquet -o real --preset rei2017 $SETTINGS --set epochs=12
    gedprep corrupt data/fce-train.parquet data/fce-train.parquet data/wi-train.parquet --like data/fce-train.parquet \
        -o corrupted.parquet
    gedprep combine corrupted.parquet --without data/fce-dev.parquet --without data/fce-test.parquet -o synthetic.parquet
    gedprep train data/fce-train.parquet synthetic.parquet --dev data/fce-dev.parquet -o mixed --preset rei2017 $SETTINGS \
        --set epochs=2

    gedprep combine data/fce-train.parquet -o few.parquet --where "$NUMBER <= 150"
    gedprep train few.parquet --dev data/fce-dev.parquet -o few-real --set epochs=4
    wi_quarter
    gedprep corrupt wi-quarter.parquet --like few.parquet -o like-few.parquet
    gedprep train like-few.parquet --dev data/fce-dev.parquet -o few-first --set epochs=1
    gedprep train few.parquet --dev data/fce-dev.parquet -o few-second --start-from few-first --set epochs=4
    for model in real mixed few-real few-second; do scored $model test; done
    gedprep compare data/fce-test.parquet real-test.parquet mixed-test.parquet
    gedprep compare data/fce-test.parquet few-real-test.parquet few-second-test.parquet
}

gedprep run "$PIPELINES/written-benchmarks.toml" -o data --set fce="$CORPORA/fce" --set jfleg="$CORPORA/jfleg" \
    --set conll="$CORPORA/conll2014/official-2014.combined.m2" --set wi="$CORPORA/wi"
for part; do $part; done
