// The 3D view: Mol*'s engine without its panels. It is loaded when a target is first opened.

const STYLES = {
  cartoon: { type: "cartoon", typeParams: { sizeFactor: 0.3, aspectRatio: 3.5 } },
  atoms: { type: "ball-and-stick", typeParams: { sizeFactor: 0.2, sizeAspectRatio: 0.8 } },
  overlay: {
    type: "cartoon",
    typeParams: { sizeFactor: 0.3, aspectRatio: 1.3, visuals: ["polymer-trace", "polymer-gap"] },
  },
};

class Viewer {
  /** `onPoint(molecule, residue)` is told what lies under the pointer; nothing, with no arguments. */
  static async create(element, onPoint) {
    await loadScript("molstar.js");
    const { PluginContext, PluginConfig, DefaultPluginSpec } = molstar.lib.plugin;
    const wanted = ["representation-highlight-loci", "camera-focus-loci"];
    const plugin = new PluginContext({
      behaviors: DefaultPluginSpec().behaviors
        .filter(({ transformer }) => wanted.includes(transformer.definition.name)),
      config: [[PluginConfig.General.AllowMajorPerformanceCaveat, true],
        [PluginConfig.General.Transparency, "blended"]],
      canvas3d: {
        renderer: { backgroundColor: 0xffffff, ambientIntensity: 0.5 },
        camera: { manualReset: true, helper: { axes: { name: "off", params: {} } } },
        cameraFog: { name: "on", params: { intensity: 12 } },
        multiSample: { mode: "off" },
        postprocessing: { occlusion: { name: "off", params: {} }, bloom: { name: "off", params: {} } },
      },
    });
    await plugin.init();
    await Promise.all([plugin.mountAsync(element), plugin.canvas3dInitialized]).catch((cause) => {
      throw new Error("The 3D view needs WebGL, which this browser lacks.", { cause });
    });
    new ResizeObserver(() => element.clientWidth && plugin.handleResize()).observe(element);
    // Mol* waits only five frames to learn what is under the pointer: too few without a GPU.
    element.addEventListener("pointermove", ({ buttons, offsetX, offsetY }) =>
      buttons || plugin.canvas3d.identify([offsetX, offsetY]));
    return new Viewer(plugin, onPoint);
  }

  constructor(plugin, onPoint) {
    const { StructureElement, Bond } = molstar.lib.structure;
    this.plugin = plugin;
    /** What is drawn, by Mol*'s model. */
    this.layers = new Map();
    const residueAt = (unit, element) =>
      unit.model.atomicHierarchy.residues.auth_seq_id.value(unit.residueIndex[element]);
    const color = (location) => {
      const [unit, element] = Bond.isLocation(location)
        ? [location.aUnit, location.aUnit.elements[location.aIndex]] : [location.unit, location.element];
      return this.layers.get(unit.model).colours[residueAt(unit, element)];
    };
    const factory = (_, props) => ({ factory, granularity: "group", color, props });
    plugin.representation.structure.themes.colorThemeRegistry.add({
      name: "drfold", label: "drfold", category: "", factory,
      getParams: () => ({}), defaultValues: {}, isApplicable: () => true,
    });
    plugin.behaviors.interaction.hover.subscribe(({ current: { loci } }) => {
      const atoms = Bond.isLoci(loci) ? Bond.toStructureElementLoci(loci) : loci;
      const at = StructureElement.Loci.is(atoms) && StructureElement.Loci.getFirstLocation(atoms);
      const layer = at && this.layers.get(at.unit.model);
      if (layer) onPoint(layer.molecule, residueAt(at.unit, at.element));
      else onPoint();
    });
  }

  /** Draw these layers, each `{molecule, colours, style}`, in place of the last. */
  async show(layers) {
    const { builders } = this.plugin;
    await this.plugin.clear();
    this.layers.clear();
    for (const layer of layers) {
      const data = await builders.data.rawData({ data: layer.molecule.cif() });
      const model = await builders.structure.createModel(await builders.structure.parseTrajectory(data, "mmcif"));
      const structure = await builders.structure.createStructure(model, { name: "model", params: {} });
      this.layers.set(structure.data.model, { ...layer, structure: structure.data });
      await builders.structure.representation.addRepresentation(structure, { ...STYLES[layer.style], color: "drfold" });
    }
  }

  /** Look along z from as near as shows every atom. */
  reset() {
    const { canvas3d } = this.plugin, { fov } = canvas3d.camera.state;
    const points = [...this.layers.values()]
      .flatMap(({ molecule }) => molecule.residues.flatMap((atoms) => [...atoms.values()]));
    const greatest = (measure) => points.reduce((most, point) => Math.max(most, measure(point)), -Infinity);
    const target = [0, 1, 2].map((axis) => (greatest((p) => p[axis]) - greatest((p) => -p[axis])) / 2);
    const { width, height } = canvas3d.camera.viewport;
    const slopes = [width / height, 1].map((aspect) => 0.92 * aspect * Math.tan(fov / 2));
    const z = greatest((p) => p[2] + Math.max(...slopes.map((slope, k) => (Math.abs(p[k] - target[k]) + 1) / slope)));
    const radius = greatest((p) => Math.hypot(...p.map((x, k) => x - target[k]))) + 3;
    const snapshot = { target, position: [target[0], target[1], z], up: [0, 1, 0], radius, radiusMax: 2 * radius };
    canvas3d.requestCameraReset({ snapshot, durationMs: 0 });
  }

  /** Mark these residues of the first layer. */
  highlight(residues) {
    const [first] = this.layers.values(), { lociHighlights } = this.plugin.managers.interactivity;
    if (!first || !residues.length) return lociHighlights.clearHighlights();
    const items = residues.map((i) => ({ auth_seq_id: i }));
    const loci = molstar.lib.structure.StructureElement.Loci.fromSchema(first.structure, { items });
    lociHighlights.highlightOnly({ loci });
  }

  async save(name) {
    const href = await this.plugin.helpers.viewportScreenshot.getImageDataUri();
    html("a", { href, download: name }).click();
  }
}

