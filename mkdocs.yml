# The manual as a site, which Zensical builds: `tox -e manual`.
site_name: gedprep
site_description: Prepare data for grammatical error detection, and train and score detectors
# So that the site also opens from the disk.
use_directory_urls: false
exclude_docs: "*.py"

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.tabs, navigation.sections]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/spelt_out_options.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_if_no_docstring: true
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            line_length: 90

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - how-to/install.md
      - Prepare text:
          - how-to/label.md
          - how-to/split-and-export.md
          - how-to/text-features.md
          - how-to/combine.md
          - how-to/language-models.md
          - how-to/clean.md
      - Prepare speech:
          - how-to/spoken-corpus.md
          - how-to/recognised-speech.md
          - how-to/collect.md
      - Detect:
          - how-to/train.md
          - how-to/score.md
          - how-to/look.md
          - how-to/learner-profiles.md
          - how-to/check-essays.md
      - Go further:
          - how-to/python.md
          - how-to/pipelines.md
          - how-to/scale.md
          - how-to/buckets.md
          - how-to/plug-ins.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/columns.md
      - reference/labels.md
      - reference/languages.md
      - reference/tokens.md
      - reference/screening.md
      - reference/outputs.md
      - reference/glossary.md
      - Formats:
          - reference/reading.md
          - reference/written-formats.md
          - reference/annotation-tools.md
          - reference/language-models.md
          - reference/spoken-formats.md
          - reference/data.md
      - Preparing:
          - reference/splitting.md
          - reference/combining.md
          - reference/cleaning.md
          - reference/text-features.md
          - reference/speech.md
          - reference/recognition.md
          - reference/transcripts.md
          - reference/collecting.md
      - Detecting:
          - reference/training.md
          - reference/checking.md
          - reference/page.md
          - reference/scoring.md
          - reference/reports.md
          - reference/pipelines.md
          - reference/experiments.md
  - Measurements: measurements.md
