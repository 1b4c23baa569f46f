//! Multiplies a model's tree of kernels out into a sum of products, and names its hyperparameters.

use std::ops::Range;

use gp_posterior::{Departures, Field, Layout, Model, Slope};
use kernels::{Factor, KernelType, Parameter, Product, Role};
use series::{Column, suggestion};

use super::candidate::{Candidate, Hyperparameter, Kind};
use super::defaults::Defaults;
use super::observation;
use super::parts::SameGroup;
use super::spacing::{Spacing, Spacings};
use super::variant::Variant;
use crate::model::{self, Alternative, Choice, Given, Kernel, SLOW};
use crate::problem::Problem;
use crate::{Data, Error, Result};

/// The most products that a kernel may multiply out to.
const MAX_PRODUCTS: usize = 64;

pub(super) struct Expansion<'a> {
    problem: &'a Problem,
    data: &'a Data,
    spacings: &'a Spacings,
    defaults: &'a Defaults<'a>,
    /// The alternative to take at each node that has a `type`.
    picks: std::vec::IntoIter<Alternative>,
    parameters: Vec<Hyperparameter>,
    ordered: Vec<Vec<usize>>,
    /// The amplitudes of the slow halves of ready-made sums.
    slow: Vec<usize>,
}

/// A node, multiplied out.
struct Sum {
    name: String,
    /// Each product's amplitudes, outermost first, and its factors.
    products: Vec<(Vec<usize>, Vec<Factor>)>,
    /// The hyperparameters that it brought.
    parameters: Range<usize>,
}

/// A node of the tree with its place in it.
struct Node<'a> {
    kernel: &'a Kernel,
    path: Vec<String>,
    /// Whether it is the slow half of a ready-made sum.
    is_slow: bool,
}

impl<'a> Node<'a> {
    fn child(&self, name: &str, kernel: &'a Kernel) -> Self {
        Self { kernel, path: self.path_to(name), is_slow: false }
    }

    fn path_to(&self, name: &str) -> Vec<String> {
        [&self.path[..], &[name.into()]].concat()
    }

    fn key(&self) -> String {
        self.path.join(".")
    }
}

impl<'a> Expansion<'a> {
    pub fn new(
        problem: &'a Problem,
        spacings: &'a Spacings,
        defaults: &'a Defaults<'a>,
        picks: Vec<Alternative>,
    ) -> Self {
        Self {
            problem,
            data: &problem.data,
            spacings,
            defaults,
            picks: picks.into_iter(),
            parameters: Vec::new(),
            ordered: Vec::new(),
            slow: Vec::new(),
        }
    }

    pub fn candidate(mut self, field: Option<Field>) -> Result<Candidate> {
        let stated = &*self.problem.model;
        let data = self.data;
        let is_on_trial = self.picks.as_slice().iter().any(|pick| pick.is_on_trial);
        let root = Node { kernel: &stated.kernel, path: vec!["kernel".into()], is_slow: false };
        let Sum { name, products, .. } = self.node(&root, true)?;
        self.fill_amplitudes(&products)?;
        let of_likelihood = observation::of_likelihood(&stated.likelihood, data, self.defaults)?;
        let (noise, noises) = observation::of_noise(&stated.likelihood, data, self.defaults)?;
        let layout = Layout::new(self.parameters.len(), 0, of_likelihood.len(), noises.len());
        self.parameters.extend(of_likelihood.into_iter().chain(noises));
        let slopes = self.slopes(&products)?;
        let group = |factor: &Factor| factor.inputs[0].checked_sub(data.inputs.len());
        let groups = products.iter().map(|(_, factors)| factors.iter().filter_map(group).collect()).collect();
        let product = |(amplitudes, factors): (Vec<usize>, _)| Product {
            amplitude: amplitudes[0],
            weights: amplitudes[1..].to_vec(),
            factors,
        };
        let visible = data.inputs.len() + data.having(model::Role::Group).count();
        let model = Model {
            kernel: kernels::Kernel {
                terms: products.into_iter().map(product).collect(),
                spans: data.dataset.spans[..visible].to_vec(),
                zoom: None,
                shear: None,
            },
            level: stated.mean.level.unwrap_or_else(|| self.defaults.level()),
            slopes,
            mean_function: None,
            field,
            noise,
            departures: Departures::default(),
            layout,
            backend: self.problem.inference.backend,
        };
        Ok(Candidate {
            name,
            model,
            parameters: self.parameters,
            ordered: self.ordered,
            groups,
            is_on_trial,
            variant: Variant::default(),
            log_odds: 0.0,
        })
    }

    /// The covariates, and then the slopes that kernels bring.
    fn slopes(&self, products: &[(Vec<usize>, Vec<Factor>)]) -> Result<Vec<Slope>> {
        let data = self.data;
        let mut slopes: Vec<Slope> = Vec::new();
        for other in data.having(model::Role::Covariate) {
            let input = data.inputs.len() + other;
            if data.dataset.spans[input] == 0.0 {
                let problem = format!(
                    "`{}` is the same in every row, so its effect cannot be told from the level",
                    data.given.others[other].name
                );
                return Err(Error::at("mean.covariates", problem));
            }
            slopes.push(Slope {
                input: data.input_behind(other).unwrap_or(input),
                pivot: data.usual[other],
                sigma: self.defaults.slope_sigma(ndarray::aview1(data.dataset.x.along(input)).std(0.0)),
            });
        }
        for factor in products.iter().flat_map(|(_, factors)| factors).filter(|factor| factor.kind.free_slope)
        {
            if slopes.iter().all(|slope| slope.input != factor.inputs[0]) {
                let sigma =
                    self.defaults.slope_sigma(self.spacing(&factor.path, &factor.inputs[..1], 1)?.step);
                slopes.push(Slope { input: factor.inputs[0], pivot: 0.0, sigma });
            }
        }
        Ok(slopes)
    }

    fn node(&mut self, node: &Node, has_amplitude: bool) -> Result<Sum> {
        let first = self.parameters.len();
        let mut parts = Vec::new();
        let pick = (!node.kernel.alternatives.is_empty()).then(|| self.picks.next()).flatten();
        if let Some(pick) = pick {
            parts.push(Sum { name: pick.name.into(), ..self.term(node, pick.kind, has_amplitude)? });
        }
        for (name, term) in &node.kernel.terms {
            parts.push(self.node(&node.child(name, term), true)?);
        }
        self.order_alike(&parts);
        let mut name = parts.iter().map(|part| &*part.name).collect::<Vec<_>>().join(" + ");
        let mut products: Vec<_> = parts.into_iter().flat_map(|part| part.products).collect();
        if let (Some(kind), Some(slow)) = (pick.and_then(|pick| pick.slow), &node.kernel.slow) {
            let slow = Node { is_slow: true, ..node.child(SLOW, slow) };
            products.extend(self.term(&slow, kind, true)?.products);
            self.slow.push(self.parameters.len() - 1);
        }
        if let Some(times) = &node.kernel.times {
            let other = self.node(&node.child("times", times), false)?;
            if products.len() * other.products.len() > MAX_PRODUCTS {
                return Err(Error::at(
                    node.key(),
                    format!("it multiplies out to more than {MAX_PRODUCTS} terms"),
                ));
            }
            let bracketed = |name: &str| if name.contains(" + ") { format!("({name})") } else { name.into() };
            name = format!("{} × {}", bracketed(&name), bracketed(&other.name));
            let pairs =
                products.iter().flat_map(|left| other.products.iter().map(move |right| (left, right)));
            products =
                pairs.map(|(a, b)| ([&a.0[..], &b.0[..]].concat(), [&a.1[..], &b.1[..]].concat())).collect();
        }
        let place_of =
            |group: &Column| self.problem.model.kernel.groups().iter().position(|other| other == group);
        if let Some(place) = node.kernel.group.as_ref().and_then(place_of) {
            let factor = Factor {
                path: format!("{}.group", node.key()),
                kind: KernelType::of::<SameGroup>(),
                inputs: vec![self.data.inputs.len() + place],
                scales: Vec::new(),
                parameters: Vec::new(),
            };
            products.iter_mut().for_each(|(_, factors)| factors.push(factor.clone()));
            name += &format!(" by {}", self.data.given.others[place].name);
        }
        Ok(Sum { name, products, parameters: first..self.parameters.len() })
    }

    /// A node's own kernel.
    fn term(&mut self, node: &Node, kind: KernelType, has_amplitude: bool) -> Result<Sum> {
        let first = self.parameters.len();
        let inputs = self.inputs(node, kind)?;
        let mut scales = Vec::new();
        let mut parameters = Vec::new();
        for parameter in kind.parameters {
            parameters.push(self.parameters.len());
            if parameter.role != Role::Scale {
                self.add(node, (kind, *parameter), None, &inputs[..1], 1)?;
            } else if node.kernel.isotropic || inputs.len() == 1 {
                scales = vec![self.add(node, (kind, *parameter), None, &inputs, inputs.len())?; inputs.len()];
            } else {
                for (k, input) in inputs.iter().enumerate() {
                    scales.push(self.add(node, (kind, *parameter), Some(k), &[*input], inputs.len())?);
                }
            }
        }
        let amplitudes = has_amplitude.then(|| {
            let given = if let Some(Given::Every(choice)) = node.kernel.given("amplitude") {
                Some(choice)
            } else {
                None
            };
            self.parameters.push(Hyperparameter {
                path: node.path_to("amplitude"),
                group: None,
                kind: Kind::Amplitude,
                // A default depends on what the term is multiplied by, so it is filled in at the end.
                choice: given.cloned().unwrap_or(Choice::Fixed(1.0)),
                is_default: given.is_none(),
                guess: None,
            });
            self.parameters.len() - 1
        });
        let factor = Factor { path: node.key(), kind, inputs, scales, parameters };
        let products = vec![(amplitudes.into_iter().collect(), vec![factor])];
        Ok(Sum { name: kind.name.into(), products, parameters: first..self.parameters.len() })
    }

    fn inputs(&self, node: &Node, kind: KernelType) -> Result<Vec<usize>> {
        let names = &self.data.inputs;
        let known: Vec<&str> = names.iter().map(String::as_str).collect();
        let key = format!("{}.inputs", node.key());
        let find = |column: &Column| match column {
            Column::Position(position) if (1..=names.len()).contains(position) => Ok(position - 1),
            Column::Position(position) => Err(Error::at(&key, format!("there is no input {position}"))),
            Column::Name(name) => known.iter().position(|known| known == name).ok_or_else(|| {
                Error::at(&key, format!("`{name}` is not among the inputs. {}", suggestion(name, &known)))
            }),
        };
        let inputs: Vec<usize> = match &node.kernel.inputs {
            Some(columns) => columns.iter().map(find).collect::<Result<_>>()?,
            None => (0..names.len()).collect(),
        };
        if (1..inputs.len()).any(|k| inputs[..k].contains(&inputs[k])) {
            return Err(Error::at(&key, "an input is listed twice"));
        }
        if inputs.len() > kind.inputs {
            let most =
                if kind.inputs == 1 { "one input".into() } else { format!("up to {} inputs", kind.inputs) };
            let name = kind.name;
            let count = inputs.len();
            let problem =
                format!("`{name}` is valid in {most}, and here has {count}. Confine it with `inputs`");
            return Err(Error::at(format!("{}.type", node.key()), problem));
        }
        Ok(inputs)
    }

    fn spacing(&self, key: &str, along: &[usize], dimension: usize) -> Result<Spacing> {
        self.spacings.along(along, dimension).ok_or_else(|| {
            let name = &self.data.inputs[along[0]];
            Error::at(
                key,
                format!(
                    "every row has the same `{name}`, so there is no curve along it. Leave that input out"
                ),
            )
        })
    }

    /// Adds a formula's hyperparameter. `place` is its input's place in the kernel, if each input has its own.
    fn add(
        &mut self,
        node: &Node,
        (kernel, parameter): (KernelType, Parameter),
        place: Option<usize>,
        along: &[usize],
        dimension: usize,
    ) -> Result<usize> {
        let mut path = node.path_to(parameter.name);
        let key = path.join(".");
        let input = &self.data.inputs[along[0]];
        let fault = |problem: String| Err(Error::at(&key, problem));
        let given = match (node.kernel.given(parameter.name), place) {
            (None, _) => None,
            (Some(Given::Every(choice)), _) => Some(choice),
            (Some(Given::InOrder(choices)), Some(place)) if choices.len() == dimension => {
                Some(&choices[place])
            }
            (Some(Given::ByInput(choices)), _) if along.len() == 1 => {
                let known: Vec<&str> = self.data.inputs.iter().map(String::as_str).collect();
                if let Some((name, _)) = choices.iter().find(|(name, _)| !known.contains(&&**name)) {
                    return fault(format!("`{name}` is not among the inputs. {}", suggestion(name, &known)));
                }
                choices.iter().find(|(name, _)| name == input).map(|(_, choice)| choice)
            }
            (Some(_), Some(_)) => {
                return fault(format!("it needs one scale for each of the {dimension} inputs"));
            }
            (Some(_), None) => {
                return fault("this kernel has one scale, so give one number or one prior".into());
            }
        };
        let spacing = || self.spacing(&key, along, dimension);
        let choice = match (given, parameter.role) {
            (Some(choice), _) => choice.clone(),
            (None, Role::Scale) if node.is_slow => self.defaults.slow_scale(spacing()?)?,
            (None, Role::Scale | Role::Length) => self.defaults.scale(spacing()?)?,
            (None, Role::Period) => self.defaults.period(spacing()?, kernel.repeats.then_some(along[0]))?,
            (None, Role::Number { low, high }) => self.defaults.number(low, high)?,
        };
        let kind = match parameter.role {
            Role::Scale | Role::Length => Kind::Length,
            Role::Period => Kind::Period(along[0]),
            Role::Number { .. } => Kind::Number,
        };
        path.extend(place.map(|_| input.clone()));
        self.parameters.push(Hyperparameter {
            path,
            group: None,
            kind,
            choice,
            is_default: given.is_none(),
            guess: None,
        });
        Ok(self.parameters.len() - 1)
    }

    /// A product's first amplitude is in units of y, and the others are weights within a multiplied sum.
    fn fill_amplitudes(&mut self, products: &[(Vec<usize>, Vec<Factor>)]) -> Result<()> {
        let spread = self.data.dataset.spread;
        // The power of x in the unit of each amplitude that has been seen.
        let mut powers: Vec<Option<f64>> = vec![None; self.parameters.len()];
        for (amplitudes, factors) in products {
            let total: f64 = factors.iter().map(|factor| factor.kind.amplitude_power).sum();
            let input = factors
                .iter()
                .find(|factor| factor.kind.amplitude_power != 0.0)
                .unwrap_or(&factors[0])
                .inputs[0];
            let is_new = powers[amplitudes[0]].is_none();
            for (depth, &k) in amplitudes.iter().enumerate() {
                if powers[k].is_some() {
                    continue;
                }
                let power = total - amplitudes.iter().filter_map(|&other| powers[other]).sum::<f64>();
                powers[k] = Some(power);
                let (unit, kind) = if depth == 0 { (spread, Kind::Amplitude) } else { (1.0, Kind::Number) };
                let choice = match (self.parameters[k].is_default, depth, power) {
                    (false, ..) => self.parameters[k].choice.clone(),
                    (true, 0, 0.0) if self.slow.contains(&k) => self.defaults.slow_amplitude()?,
                    (true, 0, 0.0) => self.defaults.amplitude()?,
                    // The amplitude outside already covers the sum's first term.
                    (true, 1.., _) if is_new => Choice::Fixed(1.0),
                    _ => self.defaults.rate(
                        unit,
                        power,
                        self.spacing(&self.parameters[k].name(), &[input], 1)?,
                    )?,
                };
                let guess = (power == 0.0).then(|| unit / (products.len() as f64).sqrt());
                self.parameters[k] = Hyperparameter { kind, choice, guess, ..self.parameters[k].clone() };
            }
        }
        Ok(())
    }

    /// Terms alike in type and priors could swap, so their first free lengths are kept in descending order.
    fn order_alike(&mut self, parts: &[Sum]) {
        let own = |part: &Sum| &self.parameters[part.parameters.clone()];
        let inputs = |part: &Sum| {
            part.products.iter().flat_map(|p| &p.1).map(|f| f.inputs.clone()).collect::<Vec<_>>()
        };
        let alike = |a: &Sum, b: &Sum| {
            let choices = |part| own(part).iter().map(|p| (p.is_default, &p.choice)).collect::<Vec<_>>();
            a.name == b.name && inputs(a) == inputs(b) && choices(a) == choices(b)
        };
        let mut runs = Vec::new();
        for (k, part) in
            parts.iter().enumerate().filter(|(k, part)| !parts[..*k].iter().any(|other| alike(other, part)))
        {
            let is_length = |p: &Hyperparameter| p.kind <= Kind::Length && p.choice.prior().is_some();
            let Some(offset) = own(part).iter().position(is_length) else { continue };
            let run = parts[k..]
                .iter()
                .filter(|other| alike(part, other))
                .map(|other| other.parameters.start + offset);
            runs.push(run.collect::<Vec<usize>>());
        }
        let taken = self.ordered.concat();
        self.ordered.extend(runs.into_iter().filter(|run| run.len() > 1 && !taken.contains(&run[0])));
    }
}
