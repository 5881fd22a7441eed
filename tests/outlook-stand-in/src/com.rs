//! The stand-in as an in-process COM server. OUTLOOK_STAND_IN names its state file.
//!
//! It converts dates with the system's own functions, and not the way the binding under test does.

use std::cell::RefCell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;

use backends::outlook::automation::{Invocation, Object, Value};
use jiff::civil::DateTime;
use windows::Win32::Foundation::*;
use windows::Win32::System::Com::*;
use windows::Win32::System::Ole::{DISPID_PROPERTYPUT, VarDateFromStr};
use windows::Win32::System::Variant::*;
use windows::core::{AsImpl, BOOL, GUID, HRESULT, HSTRING, IUnknown, Interface, PCWSTR, Ref, Result, implement};

use crate::World;

thread_local! {
    /// A member's DISPID is its index here.
    static NAMES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
unsafe extern "system" fn DllGetClassObject(_: *const GUID, interface: *const GUID, out: *mut *mut c_void) -> HRESULT {
    unsafe { IClassFactory::from(Factory).query(interface, out) }
}

#[implement(IClassFactory)]
struct Factory;

impl IClassFactory_Impl for Factory_Impl {
    fn CreateInstance(&self, _: Ref<IUnknown>, interface: *const GUID, out: *mut *mut c_void) -> Result<()> {
        let (mut apartment, mut qualifier) = Default::default();
        unsafe { CoGetApartmentType(&mut apartment, &mut qualifier) }?;
        if apartment != APTTYPE_STA && apartment != APTTYPE_MAINSTA {
            return Err(RPC_E_WRONG_THREAD.into());
        }
        let parse_date = |text: &str| date(unsafe { VarDateFromStr(&HSTRING::from(text), 0x0400, 0) }.ok()?);
        let application = World::application(std::env::var_os("OUTLOOK_STAND_IN").ok_or(E_FAIL)?.into(), parse_date);
        unsafe { wrap(application).query(interface, out) }.ok()
    }

    fn LockServer(&self, _: BOOL) -> Result<()> {
        Ok(())
    }
}

#[implement(IDispatch)]
struct Wrapper(Object, std::thread::ThreadId);

fn wrap(object: Object) -> IDispatch {
    Wrapper(object, std::thread::current().id()).into()
}

impl IDispatch_Impl for Wrapper_Impl {
    fn GetTypeInfoCount(&self) -> Result<u32> {
        Ok(0)
    }

    fn GetTypeInfo(&self, _: u32, _: u32) -> Result<ITypeInfo> {
        Err(E_NOTIMPL.into())
    }

    fn GetIDsOfNames(&self, _: *const GUID, names: *const PCWSTR, _: u32, _: u32, id: *mut i32) -> Result<()> {
        let name = unsafe { (*names).to_string() }?;
        NAMES.with_borrow_mut(|known| {
            let index = known.iter().position(|other| *other == name).unwrap_or_else(|| {
                known.push(name);
                known.len() - 1
            });
            unsafe { *id = index as i32 };
        });
        Ok(())
    }

    fn Invoke(
        &self,
        id: i32,
        _: *const GUID,
        _: u32,
        flags: DISPATCH_FLAGS,
        parameters: *const DISPPARAMS,
        result: *mut VARIANT,
        exception: *mut EXCEPINFO,
        _: *mut u32,
    ) -> Result<()> {
        if std::thread::current().id() != self.this.1 {
            return Err(RPC_E_WRONG_THREAD.into());
        }
        let (parameters, is_put) = (unsafe { &*parameters }, flags.contains(DISPATCH_PROPERTYPUT));
        if is_put != (parameters.cNamedArgs == 1 && unsafe { *parameters.rgdispidNamedArgs } == DISPID_PROPERTYPUT) {
            return Err(DISP_E_PARAMNOTFOUND.into());
        }
        let arguments =
            (0..parameters.cArgs as usize).rev().map(|index| value(unsafe { &*parameters.rgvarg.add(index) }));
        let arguments = arguments.collect::<Option<Vec<_>>>().ok_or(DISP_E_TYPEMISMATCH)?;
        let name = NAMES.with_borrow(|known| known[id as usize].clone());
        match self.this.0.0.invoke(&name, if is_put { Invocation::Put } else { Invocation::Call }, &arguments) {
            Ok(value) => {
                unsafe { result.write(variant(value)) };
                Ok(())
            }
            // A rejection comes from COM itself; anything else is Outlook's own exception.
            Err(fault) if fault.code >> 16 == 0x8001 => Err(HRESULT(fault.code as i32).into()),
            Err(fault) => {
                unsafe {
                    exception.write(EXCEPINFO {
                        scode: fault.code as i32,
                        bstrDescription: ManuallyDrop::new(fault.description.into()),
                        ..EXCEPINFO::default()
                    })
                };
                Err(DISP_E_EXCEPTION.into())
            }
        }
    }
}

fn date(days: f64) -> Option<DateTime> {
    let mut time = SYSTEMTIME::default();
    let [month, day, hour, minute, second] = (unsafe { VariantTimeToSystemTime(days, &mut time) } != 0)
        .then_some([time.wMonth, time.wDay, time.wHour, time.wMinute, time.wSecond])?
        .map(|part| part as i8);
    DateTime::new(time.wYear as i16, month, day, hour, minute, second, 0).ok()
}

fn value(variant: &VARIANT) -> Option<Value> {
    unsafe {
        let content = &variant.Anonymous.Anonymous.Anonymous;
        Some(match variant.vt() {
            VT_BOOL => content.boolVal.as_bool().into(),
            VT_I4 => content.lVal.into(),
            VT_BSTR => content.bstrVal.to_string().into(),
            VT_DATE => date(content.date)?.into(),
            VT_DISPATCH => AsImpl::<Wrapper>::as_impl(content.pdispVal.as_ref()?).0.clone().into(),
            _ => return None,
        })
    }
}

fn variant(value: Value) -> VARIANT {
    let tagged = |mut variant: VARIANT, tag| {
        unsafe { (*variant.Anonymous.Anonymous).vt = tag };
        variant
    };
    match value {
        // Nothing is an object reference that is null.
        Value::Empty => tagged(VARIANT::default(), VT_DISPATCH),
        Value::Flag(flag) => flag.into(),
        Value::Number(number) => number.into(),
        Value::Text(text) => text.as_str().into(),
        Value::Object(object) => wrap(object).into(),
        Value::Date(time) => {
            let [month, day, hour, minute, second] =
                [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|part| part as u16);
            let parts = SYSTEMTIME {
                wYear: time.year() as u16,
                wMonth: month,
                wDay: day,
                wHour: hour,
                wMinute: minute,
                wSecond: second,
                ..SYSTEMTIME::default()
            };
            let mut days = 0.0;
            unsafe { SystemTimeToVariantTime(&parts, &mut days) };
            tagged(days.into(), VT_DATE)
        }
    }
}
