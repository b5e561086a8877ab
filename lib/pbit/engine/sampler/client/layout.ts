// The host sets each of these globals by name. ../layout.ts and the other layouts beside it say what they hold.

export type Integers = StaticArray<i32>;
export type Reals = StaticArray<f64>;

const noIntegers = new StaticArray<i32>(0);
const noReals = new StaticArray<f64>(0);

export let variableCount: i32 = 0;
export let valueCount: i32 = 0;
export let collective: bool = false;
export let cluster: bool = false;
export let cycles: bool = false;
export let hottest: f64 = 1;

export let domainStart = noIntegers;
export let slotVariable = noIntegers;
export let slotValue = noIntegers;
export let unary = noReals;
export let unaryOdds = noReals;
export let tame = noIntegers;

export let edgeStart = noIntegers;
export let edgeOther = noIntegers;
export let edgeBase = noIntegers;
export let edgeOwnStride = noIntegers;
export let edgeOtherStride = noIntegers;
export let weights = noReals;
export let weightOdds = noReals;

export let groupStart = noIntegers;
export let groupVariable = noIntegers;
export let groupWeight = noReals;
export let groupOf = noIntegers;
export let slotCrowd = noIntegers;
export let crowdCount: i32 = 0;
export let crowdOdds = noReals;

export let capStart = noIntegers;
export let capSlot = noIntegers;
export let capWeight = noReals;
export let capLimit = noReals;
export let claimStart = noIntegers;
export let claimCap = noIntegers;
export let claimWeight = noReals;
export let watchedCaps = noIntegers;

export let componentStart = noIntegers;
export let componentVariable = noIntegers;

export let spinField = noReals;
export let spinBase = noReals;
export let linkStart = noIntegers;
export let linkOther = noIntegers;
export let linkWeight = noReals;
export let linkBond = noIntegers;
export let runStart = noIntegers;
export let runLink = noIntegers;
export let tableOthers = noIntegers;
export let tableBytes = new StaticArray<u8>(0);

export let workerLimit = noIntegers;
export let scoreOdds = new StaticArray<f32>(0);
export let affinityOdds = new StaticArray<f32>(0);
