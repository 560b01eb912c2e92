//! Integers that only the host can supply: the addresses that identify dynamic types and procedures, and the lengths of
//! character variables. Each becomes a host variable, which a routine takes from a getter.

use crate::front::fortran::lower::operands::HostOperands;
use crate::front::fortran::lower::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Variable(VarId, Inquiry),
    Type(SymbolId),
    Procedure(ScopeId),
}

impl HostOperands<'_, '_> {
    /// The host's answer to an inquiry about one of its variables. `exported_by` is as for
    /// [`UnitBuilder::provide_getter`].
    pub fn inquire(&mut self, subject: VarId, inquiry: Inquiry, exported_by: Option<ScopeId>) -> Fallible<Expr> {
        let mut entry = self.host_variables.entries[&subject].clone();
        let noun = match inquiry {
            Inquiry::DynamicType => "type",
            Inquiry::Procedure => "target",
            Inquiry::Length => "length",
            Inquiry::Character(_) | Inquiry::Value | Inquiry::Bits(_) => "value",
        };
        let name = format!("{noun} of {}", entry.object.text);
        let variable = self.inquiry_variable(Subject::Variable(subject, inquiry), &name, |this| {
            HostSource::Site(this.input(HostInput::Inquiry(inquiry, entry.object.clone())))
        });

        if self.inaccessible.contains(&entry.root) {
            // The entry tells the getter which module to use, and its text names the getter.
            entry.object.text = name;
            self.host_variables.entries.insert(variable, entry);
            let outcome = self.provide_getter(variable, exported_by);
            self.host_variables.entries.remove(&variable);
            outcome?;
        }
        Ok(self.unit.load(variable))
    }

    /// The address that identifies a derived type, if host code can name the type.
    pub fn type_address(&mut self, ty: &Type) -> Option<Expr> {
        let symbol = self.derived(ty)?.symbol;
        let Symbol { name, scope, .. } = self.names[symbol].clone();
        let (input, label) = (HostInput::TypeAddress(name.clone()), format!("type {name}"));
        if self.names.is_module(scope) {
            return self.module_entity(Subject::Type(symbol), &label, scope, &name, input);
        }

        let site = self.site;
        if self.in_routine || !self.names.lookup_without_compiler(site, &name).contains(&symbol) {
            return None;
        }
        let variable = self.inquiry_variable(Subject::Type(symbol), &label, |this| HostSource::Site(this.input(input)));
        Some(self.unit.load(variable))
    }

    /// The address of a module procedure or an external one, if host code can name it.
    pub fn procedure_address(&mut self, procedure: ScopeId) -> Option<Expr> {
        let (name, subject) = (self.names.unit_name(procedure), Subject::Procedure(procedure));
        let input = HostInput::Inquiry(Inquiry::Procedure, Object { text: name.to_owned(), ..Object::default() });
        let label = format!("address of {name}");
        match self.names[procedure].parent {
            Some(module) if self.names.is_module(module) => self.module_entity(subject, &label, module, name, input),
            Some(_) if !self.names[procedure].is_interface_body => None,
            _ => Some(self.fetched(subject, &label, None, vec![format!("external :: {name}")], input)),
        }
    }

    /// Passes an input that names an entity of a module. Returns `None` if that is private to another file.
    fn module_entity(
        &mut self,
        subject: Subject,
        label: &str,
        module: ScopeId,
        name: &str,
        input: HostInput,
    ) -> Option<Expr> {
        if self.names.is_public(module, name) {
            let import = format!("use {}, only: {name}", self.names.unit_name(module));
            return Some(self.fetched(subject, label, None, vec![import], input));
        }
        (!self.names[module].parsed.is_imported).then(|| self.fetched(subject, label, Some(module), Vec::new(), input))
    }

    /// Passes an input through a getter, which is a procedure of `module` if there is one.
    fn fetched(
        &mut self,
        subject: Subject,
        label: &str,
        module: Option<ScopeId>,
        specification: Vec<String>,
        input: HostInput,
    ) -> Expr {
        let variable = self.inquiry_variable(subject, label, |this| {
            let (symbol, work) = (this.unique_symbol("get"), HelperWork::Pass(this.input(input)));
            let module = module.map(|module| this.add_to_module(module, &symbol));
            this.host.helpers.push(Helper { symbol: symbol.clone(), module, specification, work });
            HostSource::Getter(symbol)
        });
        self.unit.load(variable)
    }

    fn inquiry_variable(
        &mut self,
        subject: Subject,
        name: &str,
        source: impl FnOnce(&mut Self) -> HostSource,
    ) -> VarId {
        if let Some(&variable) = self.host_variables.inquiries.get(&subject) {
            return variable;
        }
        let host = HostVariable { is_constant: true, ..HostVariable::new(source(self)) };
        let span = self.here();
        let variable = self.add_variable(name, Type::I64, span, Storage::Host(host));
        self.host_variables.inquiries.insert(subject, variable);
        self.unit.inquiries.insert(variable);
        variable
    }

    /// The host variable for a place, if the host can name it whatever the region does: its subscripts are constants.
    pub fn host_object(&mut self, place: &Place) -> Option<VarId> {
        let mut variable =
            Some(place.variable).filter(|variable| self.host_variables.entries.contains_key(variable))?;
        let owners = Vec::from_iter(self.unit.types_along(place).cloned());
        let mut subscripts = Vec::new();
        for ((projection, component), owner) in place.path.iter().zip(self.components_along(place)).zip(owners) {
            match (projection, component) {
                (Projection::Index(all), _) => {
                    subscripts = all.iter().map(|at| Some(at.as_int()?.to_string())).collect::<Option<_>>()?;
                }
                (_, Some(parent)) if parent.kind == ComponentKind::Parent => {}
                (&Projection::Field(position), Some(component)) if self.can_name(variable, &component) => {
                    let name = self.unit[record_id(&owner)?].fields[position].name.clone();
                    variable = self.component_variable(variable, &std::mem::take(&mut subscripts), &name)?;
                }
                _ => return None,
            }
        }
        Some(variable)
    }
}
