# Names only: pyproject.toml states the version ranges, and the pip line enforces them.
name: sentlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - jupyterlab
  - pandas
  - matplotlib-base
  - seaborn
  - wordcloud
  - scikit-learn
  - gensim
  - keras
  - transformers
  - nltk
  - jax
  - pytorch-cpu
  - libblas=*=*openblas  # gensim trains a third faster than on MKL
  - numba
  - pyarrow  # pip's build loads the system's C++ runtime, too old for the packages above
  - pip
  - pip:
      - --editable .[all,dev]
