rule contacts:
    """The contact networks' mean map, published as contacts.npy."""
    input:
        homologues=made_by("homologues"),
        alignment=made_by("alignment"),
        secondary=made_by("secondary"),
    output:
        maps=RUN + "/manifests/contacts/{job}.json",
    log:
        RUN + "/logs/contacts/{job}.log",
    benchmark:
        RUN + "/benchmarks/contacts/{job}.tsv"
    params:
        contacts_weights=setting("contacts_weights"),
        threads=setting("threads"),
        float32=setting("float32"),
        device=setting("device"),
    threads: setting("threads")
    resources:
        **resources_of("contacts"),
    retries: RETRIES
    priority: 7
    conda:
        "../envs/networks.yaml"
    script:
        "../scripts/contacts.py"
