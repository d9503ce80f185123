//! Where requests go, and as whom. Credentials are never fields.

use gabion_sdk::aws::{self, Identity, Request, Server};
use gabion_sdk::{Result, Shape};

use crate::partitions::Partition;

#[derive(Shape)]
pub(crate) struct Config {
    /// By default, the profile's or the environment's.
    #[gabion(location)]
    region: Option<String>,
    /// A profile in the shared AWS files.
    profile: Option<String>,
    /// Replaces every service's address. The grant must name it.
    endpoint_url: Option<String>,
    /// How often to send a request at most. By default, 8 times while it meets a passing fault, and for
    /// as long as the step may take while it is throttled.
    #[gabion(minimum = 1, maximum = 100)]
    pub max_attempts: Option<u32>,
    /// A role to act as.
    assume_role: Option<AssumeRole>,
}

#[derive(Shape)]
struct AssumeRole {
    role_arn: String,
    role_session_name: Option<String>,
    external_id: Option<String>,
}

impl Config {
    /// An empty `POST /`, for a protocol to fill in.
    pub fn request(&self, service: &str, operation: &str) -> Request {
        let (region, endpoint_url) = (self.region.clone(), self.endpoint_url.clone());
        Request {
            region,
            endpoint_url,
            identity: self.identity(),
            ..Request::new(service, operation)
        }
    }

    /// The region that requests go to.
    pub fn region(&self) -> Result<String> {
        self.region.clone().map_or_else(|| aws::region(&self.identity()), Ok)
    }

    pub fn server(&self, service: &str) -> Result<Server> {
        aws::destination(
            service,
            &self.identity(),
            self.region.as_deref(),
            self.endpoint_url.as_deref(),
        )
    }

    pub fn partition(&self) -> Result<Partition> {
        Ok(Partition::of(&self.region()?))
    }

    /// The ARN of a regional object.
    pub fn arn(&self, service: &str, account: &str, resource: &str) -> Result<String> {
        let region = self.region()?;
        Ok(format!("arn:{}:{service}:{region}:{account}:{resource}", Partition::of(&region).name))
    }

    fn identity(&self) -> Identity {
        let role = self.assume_role.as_ref();
        Identity {
            profile: self.profile.clone(),
            role_arn: role.map(|it| it.role_arn.clone()),
            role_session_name: role.and_then(|it| it.role_session_name.clone()),
            external_id: role.and_then(|it| it.external_id.clone()),
        }
    }
}
