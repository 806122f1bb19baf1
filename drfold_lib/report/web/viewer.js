// The 3D view: Mol*'s engine without its panels. It is loaded when a target is first opened.

const STYLES = {
  cartoon: { type: "cartoon", typeParams: { sizeFactor: 0.3, aspectRatio: 3.5 } },
  atoms: { type: "ball-and-stick", typeParams: { sizeFactor: 0.2, sizeAspectRatio: 0.8 } },
  overlay: {
    type: "cartoon",
    typeParams: { sizeFactor: 0.3, aspectRatio: 1.3, visuals: ["polymer-trace", "polymer-gap"] },
  },
};

/** A key turns the molecule by this many radians, or brings it nearer by this factor. */
const KEY_TURN = Math.PI / 12, KEY_ZOOM = 1.25;
/** A saved picture has this many pixels for each one of the view, along each side. */
const PRINT_SCALE = 3;

const greatest = (points, measure) => points.reduce((most, point) => Math.max(most, measure(point)), -Infinity);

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
        renderer: { backgroundColor: 0xffffff, ambientIntensity: 0.5, highlightColor: MARK_COLOUR, highlightStrength: 1 },
        marking: { enabled: false },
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

  get points() {
    return [...this.layers.values()]
      .flatMap(({ molecule }) => molecule.residues.flatMap((atoms) => [...atoms.values()]));
  }

  /** Move the camera at once. What is drawn stays between its clipping planes. */
  look(changes = {}) {
    const { canvas3d } = this.plugin, { target, position, up } = { ...canvas3d.camera.getSnapshot(), ...changes };
    const radius = greatest(this.points, (point) => Math.hypot(...point.map((x, k) => x - target[k]))) + 3;
    canvas3d.camera.setState({ target, position, up, radius, radiusMax: 2 * radius }, 0);
    canvas3d.requestDraw();
  }

  /** Look along z from as near as shows every atom. */
  reset() {
    const { points } = this, { state: { fov }, viewport: { width, height } } = this.plugin.canvas3d.camera;
    const target = [0, 1, 2].map((k) => (greatest(points, (p) => p[k]) - greatest(points, (p) => -p[k])) / 2);
    const slopes = [width / height, 1].map((aspect) => 0.92 * aspect * Math.tan(fov / 2));
    const z = greatest(points, (p) =>
      p[2] + Math.max(...slopes.map((slope, k) => (Math.abs(p[k] - target[k]) + 1) / slope)));
    this.look({ target, position: [target[0], target[1], z], up: [0, 1, 0] });
  }

  /** Turn the molecule's near side to the right and down, by this many presses of a key. */
  turn(right, down) {
    const { Vec3, Quat } = molstar.lib.math.LinearAlgebra, { target, position, up } = this.plugin.canvas3d.camera.state;
    const eye = Vec3.sub(Vec3(), position, target);
    const axis = Vec3.normalize(Vec3(), right ? up : Vec3.cross(Vec3(), up, eye));
    const turned = (vector) => Vec3.transformQuat(Vec3(), vector, Quat.setAxisAngle(Quat(), axis, -KEY_TURN * (right + down)));
    this.look({ position: Vec3.add(Vec3(), target, turned(eye)), up: turned(up) });
  }

  zoom(factor) {
    const { target, position } = this.plugin.canvas3d.camera.state;
    this.look({ position: position.map((x, k) => target[k] + (x - target[k]) / factor) });
  }

  /** Paint these residues of the first layer. Gives each one's [x, y], as shares of the view. */
  highlight(residues) {
    const [first] = this.layers.values(), { lociHighlights } = this.plugin.managers.interactivity;
    if (!first?.structure || !residues.length) {
      lociHighlights.clearHighlights();
      return [];
    }
    const items = residues.map((i) => ({ auth_seq_id: i })), { camera } = this.plugin.canvas3d;
    lociHighlights.highlightOnly({ loci: molstar.lib.structure.StructureElement.Loci.fromSchema(first.structure, { items }) });
    camera.update();
    return residues.map((i) => {
      const [x, y] = camera.project([], first.molecule.residues[i].get("C1'"));
      return [x / camera.viewport.width, 1 - y / camera.viewport.height];
    });
  }

  /** The view as it stands, as a PNG Blob fine enough for print. */
  async picture() {
    const { viewportScreenshot: shot } = this.plugin.helpers, { clientWidth, clientHeight } = this.plugin.canvas3dContext.canvas;
    const params = { width: PRINT_SCALE * clientWidth, height: PRINT_SCALE * clientHeight };
    shot.behaviors.values.next({ ...shot.values, resolution: { name: "custom", params } });
    // Mol* would draw it sixteen times over, which takes long without a GPU and is lost at this size.
    shot.imagePass.setProps({ multiSample: { ...shot.imagePass.props.multiSample, mode: "off" } });
    return (await fetch(await shot.getImageDataUri())).blob();
  }
}
