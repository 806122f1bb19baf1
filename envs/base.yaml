channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - biopython==1.89
      - gemmi==0.7.5
      - jaxtyping==0.3.11
      - llvmlite==0.50.0
      - molstar-cli==0.0.1
      - numba==0.68.1
      - numpy==2.4.6
      - scipy==1.17.1
      - viennarna==2.8.0
      - wadler-lindig==0.1.8
